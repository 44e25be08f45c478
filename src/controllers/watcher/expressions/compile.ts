/** The CEL that Watchers speak, and what can be said about an expression without running it. Pure. */
import { Environment, type ASTNode } from '@marcbachmann/cel-js';
import type { WatcherSpec } from '../../../api/watcher.ts';

export type CheckKind = 'http' | 'tcp' | 'exec' | 'resource';

const variables: Record<CheckKind, Record<string, string>> = {
  http: { status: 'int', headers: 'map<string, string>', body: 'dyn', text: 'string' },
  tcp: {},
  exec: { exitCode: 'int', stdout: 'string', stderr: 'string' },
  resource: { object: 'dyn', objects: 'list<dyn>' },
};

const arithmetic: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

const environments = new Map<CheckKind, Environment>();

export function kindOf(spec: WatcherSpec): CheckKind {
  return (Object.keys(variables) as CheckKind[]).find((kind) => spec[kind]) ?? 'tcp';
}

export function environmentFor(kind: CheckKind): Environment {
  if (!environments.has(kind)) environments.set(kind, buildEnvironment(kind));
  return environments.get(kind)!;
}

function buildEnvironment(kind: CheckKind): Environment {
  const limits = { maxDepth: 64, maxAstNodes: 2000 };
  const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false, limits });
  for (const [name, type] of Object.entries(variables[kind])) environment.registerVariable(name, type);
  // JSON has one kind of number, which CEL reads as a double and will not mix with a literal such as 1.
  for (const [operator, apply] of Object.entries(arithmetic)) {
    const mixed = (a: number | bigint, b: number | bigint): number => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, mixed);
    environment.registerOperator(`int ${operator} double: double`, mixed);
  }
  return environment.registerOperator('double % double: double', arithmetic['%']!);
}

/** The first expression of the spec that cannot work, with the place of its mistake. */
export function expressionProblem(spec: WatcherSpec): string | undefined {
  const { succeedWhen, failWhen, observe = {} } = spec;
  const conditions = Object.entries({ succeedWhen, failWhen });
  const values = Object.entries(observe).map(([name, source]) => [`observe.${name}`, source] as const);
  for (const [field, source] of [...conditions, ...values]) {
    const problem = source === undefined ? undefined : problemIn(source, spec, !field.startsWith('observe.'));
    if (field.length > 'observe.'.length + 63) return 'a name in observe is longer than 63 characters';
    if (problem) return `${field}: ${problem}`;
  }
  return undefined;
}

function problemIn(source: string, spec: WatcherSpec, isCondition: boolean): string | undefined {
  const kind = kindOf(spec);
  const environment = environmentFor(kind);
  const { error, type } = environment.check(source);
  if (error) {
    const lines = source.slice(0, error.range?.start ?? 0).split('\n');
    const known =
      error.code === 'unknown_variable' ? ` (${kind} offers ${Object.keys(variables[kind]).join(', ') || 'none'})` : '';
    return `${error.summary} at line ${lines.length}, column ${lines.at(-1)!.length + 1}${known}`;
  }
  if (isCondition && type !== 'bool' && type !== 'dyn') return `it must be true or false, but is of type ${type}`;
  const nodes = nodesOf(environment.parse(source).ast);
  if (spec.resource?.selector && nodes.some(({ op, args }) => op === 'id' && args === 'object')) {
    return 'with a selector there is no single object: use objects';
  }
  // Bytes live outside the heap, where the evaluator's memory limit does not reach. No answer holds any.
  const usesBytes = nodes.some(({ op, args }) => args instanceof Uint8Array || (op === 'call' && args[0] === 'bytes'));
  return usesBytes ? 'bytes are not available: work with strings' : undefined;
}

function nodesOf(part: unknown): ASTNode[] {
  if (Array.isArray(part)) return part.flatMap(nodesOf);
  const node = part as ASTNode | null;
  return node?.op ? [node, ...nodesOf(node.args)] : [];
}
