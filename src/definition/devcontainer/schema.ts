import * as z from 'zod';
import { fixed, oneOrMany, scalar, size, text, variableName } from '../parsing/fields.ts';

export const hooks = [
  'onCreateCommand',
  'updateContentCommand',
  'postCreateCommand',
  'postStartCommand',
  'postAttachCommand',
] as const;

const commandLine = z.union([text, z.array(text)]);
const command = z.union(
  [commandLine, z.record(z.string(), commandLine), z.null()],
  'must be a string, a list of strings, or an object of either',
);
const port = z.union([z.int().min(0).max(65535), fixed], 'must be a port from 0 to 65535, or "host:port"');
const mount = z.union(
  [fixed, z.object({ type: fixed.optional(), source: fixed.optional(), target: fixed })],
  'must be a string such as "source=cache,target=/cache,type=volume", or an object with a target',
);
const gpu = z.union([z.boolean(), z.literal('optional'), z.looseObject({})], 'must be true, "optional" or an object');

/** Read from the checkout by an editor that attaches. They ask nothing of the pod. */
const editorKeys = {
  $schema: z.unknown(),
  name: z.unknown(),
  customizations: z.unknown(),
  extensions: z.unknown(),
  settings: z.unknown(),
  devPort: z.unknown(),
  portsAttributes: z.unknown(),
  otherPortsAttributes: z.unknown(),
  shutdownAction: z.unknown(),
};

/** The keys that an image's `devcontainer.metadata` label may also hold. */
const metadataKeys = {
  ...editorKeys,
  onCreateCommand: command,
  updateContentCommand: command,
  postCreateCommand: command,
  postStartCommand: command,
  postAttachCommand: command,
  waitFor: z.enum(['initializeCommand', ...hooks]),
  containerEnv: z.record(variableName, scalar),
  remoteEnv: z.record(variableName, scalar.nullable()),
  containerUser: fixed,
  remoteUser: fixed,
  updateRemoteUserUID: z.boolean(),
  userEnvProbe: z.enum(['none', 'loginShell', 'loginInteractiveShell', 'interactiveShell']),
  overrideCommand: z.boolean(),
  init: z.boolean(),
  privileged: z.boolean(),
  capAdd: z.array(fixed),
  securityOpt: z.array(fixed),
  mounts: z.array(mount),
  forwardPorts: z.array(port),
  hostRequirements: z.object({ cpus: z.number().min(0), memory: size, storage: size, gpu }).partial(),
};

const build = z.object({
  dockerfile: fixed,
  context: fixed,
  target: fixed,
  args: z.record(z.string(), scalar),
  options: z.array(text),
  cacheFrom: z.unknown(),
});

export const metadataSchema = z.looseObject({ ...metadataKeys, id: text, entrypoint: text }).partial();

export const configSchema = z
  .looseObject(
    {
      ...metadataKeys,
      image: fixed.regex(/^\S+$/, 'must be the name of an image'),
      build: build.partial().loose(),
      dockerFile: fixed,
      context: fixed,
      features: z.record(z.string(), z.json()),
      overrideFeatureInstallOrder: z.array(fixed),
      dockerComposeFile: oneOrMany(fixed, 'must be a path or a list of paths'),
      service: fixed,
      runServices: z.array(fixed),
      workspaceFolder: fixed,
      workspaceMount: fixed,
      runArgs: z.array(scalar),
      appPort: oneOrMany(port, 'must be a port or a list of ports'),
      initializeCommand: command,
      secrets: z.record(z.string(), z.unknown()),
    },
    'must be a JSON object',
  )
  .partial();

export type Metadata = z.output<
  z.ZodObject<{ [K in keyof typeof metadataKeys]: z.ZodOptional<(typeof metadataKeys)[K]> }>
>;
export type Config = z.output<typeof configSchema>;
export const buildKeys = Object.keys(build.shape);
