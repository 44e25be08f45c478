import type * as z from 'zod';
import { DefinitionError } from '../error.ts';

export type Path = readonly PropertyKey[];

/** A parsed value. `where` returns the `file:line` at which the part at a path was written. */
export interface Document<T = unknown> {
  value: T;
  where: (...path: Path) => string;
}

export const maxDepth = 32;
const maxValues = 5000;
const maxExpansion = 256 * 1024;

/** The document for `value`, which was written at the path `prefix` of its parent. */
export function subdocument<T>({ where }: Document, value: T, ...prefix: Path): Document<T> {
  return { value, where: (...path) => where(...prefix, ...path) };
}

/** Parses a document with a schema, and throws the first problem with its line. */
export function validate<T>(document: Document, schema: z.ZodType<T>): Document<T> {
  const { data, error } = schema.safeParse(document.value);
  if (!error) return subdocument(document, data);
  const { path, message } = error.issues[0]!;
  throw new DefinitionError(document.where(...path), path.length > 0 ? `${path.join('.')}: ${message}` : message);
}

/** Transforms every string value in a document, but not its keys. Refuses a document that is too large or too deep. */
export function mapStrings(document: Document, change: (text: string, where: () => string) => string): Document {
  let values = 0;
  const visit = (value: unknown, path: Path): unknown => {
    const where = (): string => document.where(...path);
    if (++values > maxValues) throw new DefinitionError(where(), `has more than ${maxValues} values`);
    if (typeof value === 'string') return change(value, where);
    if (typeof value !== 'object' || value === null) return value;
    if (path.length >= maxDepth) throw tooDeep(where());
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, [...path, key])]));
  };
  return subdocument(document, visit(document.value, []));
}

/** Adds the length of `text` to a running total and returns `text`. Throws once the total is over the limit. */
export type ExpansionCounter = <T extends string | undefined>(text: T, where: () => string) => T;

/**
 * Limits how much text variables and included files can add. Without a limit, a small file that refers to a large value
 * many times could exhaust the memory of the operator, which plans for every tenant.
 */
export function newExpansionCounter(): ExpansionCounter {
  let used = 0;
  return (text, where) => {
    used += text?.length ?? 0;
    if (used <= maxExpansion) return text;
    throw new DefinitionError(
      where(),
      `its variables and included files expand to more than ${maxExpansion / 1024} KiB`,
    );
  };
}

export function withUnixLineEnds(text: string): string {
  return text.replaceAll(/\r\n?/g, '\n');
}

/** The error for bad syntax at `offset` in `text`. It points out causes that are hard to see in an editor. */
export function syntaxError(where: string, problem: string, text: string, offset: number): DefinitionError {
  const line = text.slice(0, offset).split('\n').at(-1)! + text.slice(offset).split('\n', 1)[0]!;
  const hints: [applies: boolean, hint: string][] = [
    [text.includes('\0'), 'the file has NUL characters, so it may be UTF-16; save it as UTF-8'],
    [line.includes('\u00a0'), 'the line has a no-break space; replace it with an ordinary space'],
    [/[“”]/.test(line), 'the line has curly quotes; replace them with straight ones'],
    [line.startsWith('```'), 'remove the Markdown code fence'],
  ];
  const hint = hints.find(([applies]) => applies)?.[1];
  return new DefinitionError(where, hint ? `${problem} (${hint})` : problem);
}

export function tooDeep(where: string): DefinitionError {
  return new DefinitionError(where, `is nested more than ${maxDepth} levels deep`);
}
