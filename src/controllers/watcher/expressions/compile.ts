/** The CEL environment of Watchers, and what can be checked about an expression without running it. Pure. */
import { Environment, type ASTNode } from '@marcbachmann/cel-js';
import type { CheckName } from '../../../api/checks.ts';
import type { WatcherSpec } from '../../../api/watcher.ts';
import { checkKinds, checkOf } from '../../../checks/kinds.ts';

const maxObserveNameLength = 63;

const arithmetic: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

const environments = new Map<CheckName, Environment>();

export function environmentFor(kind: CheckName): Environment {
  if (!environments.has(kind)) environments.set(kind, buildEnvironment(kind));
  return environments.get(kind)!;
}

function buildEnvironment(kind: CheckName): Environment {
  const limits = { maxDepth: 64, maxAstNodes: 2000 };
  const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false, limits });
  for (const [name, type] of Object.entries(checkKinds[kind].variables)) environment.registerVariable(name, type);
  // JSON has one kind of number, which CEL reads as a double and will not mix with a literal such as 1.
  for (const [operator, apply] of Object.entries(arithmetic)) {
    const mixed = (a: number | bigint, b: number | bigint): number => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, mixed);
    environment.registerOperator(`int ${operator} double: double`, mixed);
  }
  return environment.registerOperator('double % double: double', arithmetic['%']!);
}

/** Describes the first expression of the spec that cannot work, with the position of its mistake. */
export function expressionProblem(spec: WatcherSpec): string | undefined {
  const check = checkOf(spec);
  if (!check) return undefined;
  if (Object.keys(spec.observe ?? {}).some(({ length }) => length > maxObserveNameLength)) {
    return `a name in observe is longer than ${maxObserveNameLength} characters`;
  }
  for (const [field, source] of expressionsOf(spec)) {
    const problem = problemIn(source, check.name, check.withheld, !field.startsWith('observe.'));
    if (problem) return `${field}: ${problem}`;
  }
  return undefined;
}

/** The identifiers in the spec's expressions, which must be valid. */
export function variablesReadBy(spec: WatcherSpec): Set<string> {
  const check = checkOf(spec);
  if (!check) return new Set();
  const nodes = expressionsOf(spec).flatMap(([, source]) => nodesOf(environmentFor(check.name).parse(source).ast));
  return new Set(identifiersIn(nodes));
}

function expressionsOf({ succeedWhen, failWhen, observe = {} }: WatcherSpec): [field: string, source: string][] {
  const observed = Object.entries(observe).map(([name, source]) => [`observe.${name}`, source]);
  const all = [...Object.entries({ succeedWhen, failWhen }), ...observed];
  return all.filter((entry): entry is [string, string] => entry[1] !== undefined);
}

function problemIn(
  source: string,
  kind: CheckName,
  withheld: Record<string, string>,
  isCondition: boolean,
): string | undefined {
  const environment = environmentFor(kind);
  const { error, type } = environment.check(source);
  if (error) {
    const lines = source.slice(0, error.range?.start ?? 0).split('\n');
    const offered = Object.keys(checkKinds[kind].variables).join(', ') || 'none';
    const hint = error.code === 'unknown_variable' ? ` (${kind} offers ${offered})` : '';
    return `${error.summary} at line ${lines.length}, column ${lines.at(-1)!.length + 1}${hint}`;
  }
  if (isCondition && type !== 'bool' && type !== 'dyn') return `it must be true or false, but is of type ${type}`;
  const nodes = nodesOf(environment.parse(source).ast);
  const unavailable = identifiersIn(nodes).find((name) => Object.hasOwn(withheld, name));
  if (unavailable) return withheld[unavailable];
  // Bytes are stored outside the heap, where the evaluator's memory limit does not apply. No answer holds any.
  const usesBytes = nodes.some(({ op, args }) => args instanceof Uint8Array || (op === 'call' && args[0] === 'bytes'));
  return usesBytes ? 'bytes are not available: work with strings' : undefined;
}

function identifiersIn(nodes: ASTNode[]): string[] {
  return nodes.flatMap(({ op, args }) => (op === 'id' ? args : []));
}

function nodesOf(part: unknown): ASTNode[] {
  if (Array.isArray(part)) return part.flatMap(nodesOf);
  const node = part as ASTNode | null;
  return node?.op ? [node, ...nodesOf(node.args)] : [];
}
