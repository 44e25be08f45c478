import { split } from 'shlex';
import * as z from 'zod';
import type { Document } from '../parsing/document.ts';
import { staticText, oneOrMany, scalar, size, splitPair, text } from '../parsing/fields.ts';

const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');

const words = text.transform((line, context) => {
  try {
    return split(line);
  } catch {
    context.addIssue('has an unclosed quote');
    return z.NEVER;
  }
});
const commandLine = z.union([words, z.array(scalar), z.null()], 'must be a list, or a string without unclosed quotes');

/** Compose accepts most mappings also as a list of `name=value`. */
const pairs: z.ZodType<[string, string | null | undefined][]> = z.union(
  [
    z.array(text).transform((list) => list.map((pair) => splitPair(pair))),
    z.record(z.string(), scalar.nullable()).transform((map) => Object.entries(map)),
  ],
  'must be a mapping, or a list of NAME=value',
);

/** A list of names, or a mapping from each name to its options. */
function listOrMapping<T>(options: z.ZodType<T>): z.ZodType<Record<string, T | null>> {
  const list = z.array(staticText).transform((names) => Object.fromEntries(names.map((name) => [name, null])));
  return z.union([list, z.record(z.string(), options.nullable())], 'must be a list of names, or a mapping');
}

/** Accepts a string as shorthand for `{[field]: string}`, as in `build: .` for `build: {context: .}`. */
function withShorthand<T>(field: string, long: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((value) => (typeof value === 'string' ? { [field]: value } : value), long);
}

const volume = z.object({
  type: staticText.optional(),
  source: staticText.optional(),
  target: staticText,
  read_only: flag.optional(),
  tmpfs: z.object({ size: size.optional() }).optional(),
});
const longPort = z.object({ target: scalar, protocol: staticText.default('tcp') });
const port = z.union([scalar, longPort.transform(({ target, protocol }) => `${target}/${protocol}`)]);
const envFile = withShorthand('path', z.object({ path: staticText, required: flag.default(true) }));
const build = z.object({ context: staticText, dockerfile: staticText, target: staticText, args: pairs });

/** Keys that have no effect in a pod and need no notice. */
const harmlessKeys = ['restart', 'init', 'tty', 'stdin_open', 'labels', 'logging', 'pull_policy'];

const serviceSchema = z
  .looseObject({
    image: staticText,
    build: withShorthand('context', build.partial().loose()),
    extends: withShorthand('service', z.object({ service: staticText, file: staticText.optional() })),
    entrypoint: commandLine,
    command: commandLine,
    working_dir: staticText,
    user: scalar.pipe(staticText),
    environment: pairs,
    env_file: oneOrMany(envFile, 'must be a path or a list of paths'),
    volumes: z.array(z.union([staticText, volume], 'must be source:target, or a mapping with a target')),
    tmpfs: oneOrMany(staticText, 'must be a path or a list of paths'),
    shm_size: size,
    mem_limit: size,
    cpus: scalar,
    platform: staticText,
    ports: z.array(port),
    expose: z.array(port),
    hostname: staticText,
    container_name: staticText,
    links: z.array(staticText),
    extra_hosts: pairs,
    networks: listOrMapping(z.object({ aliases: z.array(staticText).optional() })),
    network_mode: staticText,
    privileged: flag,
    cap_add: z.array(staticText),
    cap_drop: z.array(staticText),
    security_opt: z.array(staticText),
    depends_on: listOrMapping(z.object({ condition: staticText.optional() })),
    healthcheck: z.object({ test: z.union([text, z.array(scalar)]), disable: flag }).partial(),
    profiles: z.array(staticText),
  })
  .partial();

export const fileSchema = z.looseObject(
  {
    services: z.record(z.string(), serviceSchema).default({}),
    volumes: z.record(z.string(), z.looseObject({}).nullable()).nullish(),
  },
  'must be a mapping with services',
);

export type ComposeService = z.output<typeof serviceSchema>;
export type ComposeFile = z.output<typeof fileSchema>;

/** One file's definition of a service. Compose merges several of them, through `extends` and later files. */
export interface ServiceFragment extends Document<ComposeService> {
  /** The folder at which the fragment's relative paths start. */
  folder: string;
}

/** The top-level keys of the Compose specification. */
export const fileKeys = 'version name include services networks volumes secrets configs models'.split(' ');
export const serviceKeys = [...Object.keys(serviceSchema.shape), ...harmlessKeys];
export const buildKeys = Object.keys(build.shape);

/** The keys of `object` that are neither in `known` nor extensions, which start with `x-`. */
export function unknownKeys(object: object, known: string[]): string[] {
  return Object.keys(object).filter((key) => !known.includes(key) && !key.startsWith('x-'));
}
