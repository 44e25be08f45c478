/** Evaluates a Watcher's expressions over one answer. Pure, but of unbounded cost: only `sandbox.ts` may call it. */
import { EvaluationError, Optional, type ParseResult } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import type { CheckName } from '../../../api/checks.ts';
import type { WatcherSpec } from '../../../api/watcher.ts';
import { messageOf } from '../../../errors.ts';
import { clip } from '../../../text.ts';
import { redactor, type Redact } from '../../../redact.ts';
import { environmentFor } from './compile.ts';

export interface Job extends Pick<WatcherSpec, 'succeedWhen' | 'failWhen' | 'observe'> {
  kind: CheckName;
  variables: Record<string, unknown>;
  secrets: string[];
  /** The text to redact, if there are secrets. */
  text?: string;
}

type ConditionValue =
  | { is: 'true' | 'false' }
  /** `missing`: a field is absent. `unreadable`: a whole variable is, such as the `body` of a page that is not JSON. */
  | { is: 'missing' | 'unreadable' | 'error'; why: string };

export interface Evaluation {
  succeedWhen?: ConditionValue;
  failWhen?: ConditionValue;
  observed?: Record<string, unknown>;
  /** The answer's text without the secrets, if any were sent. */
  redactedText?: string;
}

const maxNesting = 100;
const maxObservedLength = 256;
const programs = new LRUCache<string, ParseResult>({ max: 1000 });

export function evaluate({ kind, succeedWhen, failWhen, observe, variables, secrets, text }: Job): Evaluation {
  const redact = redactor(secrets);
  const run = (source: string, { values }: Scope): unknown => {
    const key = `${kind}:${source}`;
    if (!programs.has(key)) programs.set(key, environmentFor(kind).parse(source));
    return programs.get(key)!(values);
  };
  const scope = scopeOf(variables);
  const valueOf = (source: string): ConditionValue => {
    try {
      const value = run(source, scope);
      return typeof value === 'boolean'
        ? { is: `${value}` }
        : { is: 'error', why: 'the result is neither true nor false' };
    } catch (error) {
      return failureOf(error, source, scope, secrets.length > 0);
    }
  };
  // Observed values are stored, so `observe` sees only redacted input: it could cut a secret beyond recognition.
  const safe = secrets.length > 0 ? (redactAll(variables, redact) as Job['variables']) : undefined;
  const redacted = observe && safe ? scopeOf(safe) : scope;
  const observed = Object.entries(observe ?? {}).flatMap(([name, source]) => {
    try {
      return [[name, storable(run(source, redacted))]];
    } catch {
      return [];
    }
  });
  return {
    succeedWhen: succeedWhen === undefined ? undefined : valueOf(succeedWhen),
    failWhen: failWhen === undefined ? undefined : valueOf(failWhen),
    observed: observe && Object.fromEntries(observed),
    // Redacting is costly, and the text is often a variable as well.
    redactedText: text === variables.text ? (safe?.text as string | undefined) : text && redact(text),
  };
}

interface Scope {
  values: Record<string, unknown>;
  /** Why there is no `body`. */
  bodyProblem?: string;
}

function scopeOf(variables: Record<string, unknown>): Scope {
  const { text } = variables;
  if (typeof text !== 'string') return { values: variables };
  try {
    const body: unknown = JSON.parse(text, /\d{16}/.test(text) ? keepLargeIntegers : undefined);
    if (isTooDeep(body, 0))
      return { values: variables, bodyProblem: `the body is nested more than ${maxNesting} deep` };
    return { values: { ...variables, body } };
  } catch {
    return { values: variables, bodyProblem: text.trim() === '' ? 'the body is empty' : 'the body is not JSON' };
  }
}

/** As doubles, two different 64-bit ids could compare equal. */
function keepLargeIntegers(_key: string, value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return /^-?\d{16,19}$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
}

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth >= maxNesting || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** Redacts every string in the variables, and every key but the variables' own names. */
function redactAll(value: unknown, redact: Redact, isTopLevel = true): unknown {
  if (typeof value === 'string') return redact(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => redactAll(item, redact, false));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [isTopLevel ? key : redact(key), redactAll(item, redact, false)]),
  );
}

function failureOf(error: unknown, source: string, { bodyProblem }: Scope, hasSecrets: boolean): ConditionValue {
  if (!(error instanceof EvaluationError))
    return { is: 'error', why: hasSecrets ? 'it cannot be evaluated' : messageOf(error) };
  const place = source.slice(error.range?.start, error.range?.end);
  if (error.code === 'unknown_variable')
    return { is: 'unreadable', why: bodyProblem ?? `${place} is larger than 1 MiB` };
  if (['no_such_key', 'index_out_of_bounds', 'optional_value_missing'].includes(error.code)) {
    // For `a.b` the library points at `b` alone. The path that leads there makes it easier to find.
    const path = /(?:[A-Za-z_]\w*\.\??)*$/.exec(source.slice(0, error.range?.start))![0];
    return { is: 'missing', why: `${path}${place} is missing` };
  }
  // The library's messages may quote a piece of the answer.
  return { is: 'error', why: hasSecrets ? `${error.code} in ${place}` : error.summary };
}

/** The value as plain JSON. A large one becomes the beginning of its JSON text. */
function storable(value: unknown): unknown {
  const json = JSON.stringify(value, (_key, part: unknown) => {
    const inner = part instanceof Optional ? part.orValue(null) : part;
    if (typeof inner === 'bigint') return Number.isSafeInteger(Number(inner)) ? Number(inner) : String(inner);
    return typeof inner === 'string' ? clip(inner, maxObservedLength) : inner;
  });
  const plain: unknown = JSON.parse(json);
  return typeof plain === 'string' || json.length <= maxObservedLength ? plain : clip(json, maxObservedLength);
}
