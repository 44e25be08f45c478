import { split } from 'shlex';
import * as z from 'zod';
import { fixed, oneOrMany, scalar, size, splitPair, text } from '../parsing/fields.ts';

const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');

const words = text.transform((line, context) => {
  try {
    return split(line);
  } catch {
    context.addIssue('has an unclosed quote');
    return z.NEVER;
  }
});
const commandLine = z.union([words, z.array(scalar), z.null()], 'must be a list, or a line with its quotes closed');

/** Compose takes most mappings also as a list of `name=value`. */
const pairs: z.ZodType<[string, string | null | undefined][]> = z.union(
  [
    z.array(text).transform((list) => list.map((pair) => splitPair(pair))),
    z.record(z.string(), scalar.nullable()).transform((map) => Object.entries(map)),
  ],
  'must be a mapping, or a list of NAME=value',
);

/** A list of names, or a mapping from each name to its options. */
function named<T>(options: z.ZodType<T>): z.ZodType<Record<string, T | null>> {
  const list = z.array(fixed).transform((names) => Object.fromEntries(names.map((name) => [name, null])));
  return z.union([list, z.record(z.string(), options.nullable())], 'must be a list of names, or a mapping');
}

/** A key's short form, which stands for one field of its long form. */
function short<T>(field: string, long: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((value) => (typeof value === 'string' ? { [field]: value } : value), long);
}

const volume = z.object({
  type: fixed.optional(),
  source: fixed.optional(),
  target: fixed,
  read_only: flag.optional(),
  tmpfs: z.object({ size: size.optional() }).optional(),
});
const longPort = z.object({ target: scalar, protocol: fixed.default('tcp') });
const port = z.union([scalar, longPort.transform(({ target, protocol }) => `${target}/${protocol}`)]);
const envFile = short('path', z.object({ path: fixed, required: flag.default(true) }));
const build = z.object({ context: fixed, dockerfile: fixed, target: fixed, args: pairs });

/** Keys whose purpose a pod serves by itself. */
const implied = ['restart', 'init', 'tty', 'stdin_open', 'labels', 'logging', 'pull_policy'];

const serviceSchema = z
  .looseObject({
    image: fixed,
    build: short('context', build.partial().loose()),
    extends: short('service', z.object({ service: fixed, file: fixed.optional() })),
    entrypoint: commandLine,
    command: commandLine,
    working_dir: fixed,
    user: scalar.pipe(fixed),
    environment: pairs,
    env_file: oneOrMany(envFile, 'must be a path or a list of paths'),
    volumes: z.array(z.union([fixed, volume], 'must be source:target, or a mapping with a target')),
    tmpfs: oneOrMany(fixed, 'must be a path or a list of paths'),
    shm_size: size,
    mem_limit: size,
    cpus: scalar,
    platform: fixed,
    ports: z.array(port),
    expose: z.array(port),
    hostname: fixed,
    container_name: fixed,
    links: z.array(fixed),
    extra_hosts: pairs,
    networks: named(z.object({ aliases: z.array(fixed).optional() })),
    network_mode: fixed,
    privileged: flag,
    cap_add: z.array(fixed),
    cap_drop: z.array(fixed),
    security_opt: z.array(fixed),
    depends_on: named(z.object({ condition: fixed.optional() })),
    healthcheck: z.object({ test: z.union([text, z.array(scalar)]), disable: flag }).partial(),
    profiles: z.array(fixed),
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
export const serviceKeys = [...Object.keys(serviceSchema.shape), ...implied];
export const buildKeys = Object.keys(build.shape);
