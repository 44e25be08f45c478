/**
 * Everything that the operator and `berth wait` need to know about each kind of check.
 *
 * To add a kind: add its schema to `checks` in `api/checks.ts`, implement `Check` in a file of this folder, and add
 * the entry below that the compiler then asks for. `npm run generate` updates the CRD and the reference.
 *
 * Every start of the CLI loads this file, so each implementation is imported only when a run opens it.
 */
import type { CheckName, CheckSpec } from '../api/checks.ts';
import type { WatcherSpec } from '../api/watcher.ts';
import { InvalidTarget, type Check, type CheckContext } from './check.ts';

interface CheckKind<Spec> {
  /** The variables that expressions see, with their CEL types. */
  variables: Record<string, string>;
  /** The variables that this particular spec does not offer, each with the reason. */
  withheld?(spec: Spec): Record<string, string> | undefined;
  /** What is checked, in a few words, for the dashboard. */
  describe(spec: Spec): string;
  /** Rejects with `InvalidTarget` if the spec can never work. */
  open(spec: Spec, context: CheckContext): Promise<Check>;
  /** The option of `berth wait` that has the kind's name. */
  flag: {
    argument: string;
    description: string;
    /** What the argument must match, and what to tell the user otherwise. */
    format?: { pattern: RegExp; advice: string };
    toSpec(input: FlagInput): Spec | Promise<Spec>;
  };
}

interface FlagInput {
  value: string;
  /** The named groups of the format's pattern. */
  groups: Record<string, string | undefined>;
  /** The words after `--`. */
  command: string[];
  /** Resolves a resource type as kubectl does. */
  findKind: (type: string) => Promise<{ apiVersion: string; kind: string }>;
}

export const checkKinds: { [Name in CheckName]: CheckKind<CheckSpec<Name>> } = {
  http: {
    variables: { status: 'int', headers: 'map<string, string>', body: 'dyn', text: 'string' },
    describe: ({ method = 'GET', url }) => `${method} ${url}`,
    open: async (spec, context) => (await import('./http.ts')).httpCheck(spec, context),
    flag: { argument: 'url', description: 'wait for an HTTP response', toSpec: ({ value }) => ({ url: value }) },
  },
  tcp: {
    variables: {},
    describe: ({ host, port }) => `TCP ${host}:${port}`,
    open: async (spec, context) => (await import('./tcp.ts')).tcpCheck(spec, context),
    flag: {
      argument: 'host:port',
      description: 'wait for a TCP port to accept connections',
      format: {
        pattern: /^(?:\[(?<ipv6>.+)\]|(?<host>[^:]+)):(?<port>\d+)$/,
        advice: 'Write HOST:PORT, such as db:5432.',
      },
      toSpec: ({ groups: { ipv6, host, port } }) => ({ host: (ipv6 ?? host)!, port: Number(port) }),
    },
  },
  resource: {
    variables: { object: 'dyn', objects: 'list<dyn>' },
    withheld: ({ selector }) => selector && { object: 'with a selector there is no single object: use objects' },
    describe: ({ kind, name }) => `${kind} ${name ?? 'by selector'}`,
    open: async (spec, context) => (await import('./resource/check.ts')).resourceCheck(spec, context),
    flag: {
      argument: 'type/name',
      description: 'wait for a Kubernetes object',
      format: { pattern: /^(?<type>[^/]+)\/(?<name>[^/]+)$/, advice: 'Write TYPE/NAME, such as job/migrate.' },
      toSpec: async ({ groups: { type, name }, findKind }) => ({ ...(await findKind(type!)), name }),
    },
  },
  exec: {
    variables: { exitCode: 'int', stdout: 'string', stderr: 'string' },
    describe: ({ devContainer, pod, command }) => `${devContainer ?? pod}: ${command.join(' ')}`,
    open: async (spec, context) => (await import('./exec/check.ts')).execCheck(spec, context),
    flag: {
      argument: 'devcontainer',
      description: 'wait for a command to succeed in this workspace',
      toSpec: ({ value, command }) => ({ devContainer: value, command }),
    },
  },
};

export const checkNames = Object.keys(checkKinds) as CheckName[];

/** A spec's check, with its kind applied to it. */
interface SpecCheck {
  name: CheckName;
  describe(): string;
  withheld: Record<string, string>;
  open(context: CheckContext): Promise<Check>;
}

/** Undefined if the spec has no check that this version knows, as when the CRD is newer than the operator. */
export function checkOf(spec: WatcherSpec): SpecCheck | undefined {
  const name = checkNames.find((it) => spec[it] !== undefined);
  return name && bind(name, spec[name]!);
}

export async function openCheck(spec: WatcherSpec, context: CheckContext): Promise<Check> {
  const check = checkOf(spec);
  if (!check)
    throw new InvalidTarget(`the spec has none of the checks that this operator knows: ${checkNames.join(', ')}`);
  return check.open(context);
}

function bind<Name extends CheckName>(name: Name, spec: CheckSpec<Name>): SpecCheck {
  const kind: CheckKind<CheckSpec<Name>> = checkKinds[name];
  return {
    name,
    describe: () => kind.describe(spec),
    withheld: kind.withheld?.(spec) ?? {},
    open: (context) => kind.open(spec, context),
  };
}
