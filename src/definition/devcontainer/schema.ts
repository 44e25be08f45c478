import * as z from 'zod';
import { staticText, oneOrMany, scalar, size, text, variableName } from '../parsing/fields.ts';

/** The lifecycle commands, in the order in which they run. */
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
const port = z.union([z.int().min(0).max(65535), staticText], 'must be a port from 0 to 65535, or "host:port"');
const mount = z.union(
  [staticText, z.object({ type: staticText.optional(), source: staticText.optional(), target: staticText })],
  'must be a string such as "source=cache,target=/cache,type=volume", or an object with a target',
);
const gpu = z.union([z.boolean(), z.literal('optional'), z.looseObject({})], 'must be true, "optional" or an object');

/** Keys that only an editor uses, and reads from the checkout itself. They do not affect the pod. */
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

/** The keys that both devcontainer.json and an image's `devcontainer.metadata` label can set. */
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
  containerUser: staticText,
  remoteUser: staticText,
  updateRemoteUserUID: z.boolean(),
  userEnvProbe: z.enum(['none', 'loginShell', 'loginInteractiveShell', 'interactiveShell']),
  overrideCommand: z.boolean(),
  init: z.boolean(),
  privileged: z.boolean(),
  capAdd: z.array(staticText),
  securityOpt: z.array(staticText),
  mounts: z.array(mount),
  forwardPorts: z.array(port),
  hostRequirements: z.object({ cpus: z.number().min(0), memory: size, storage: size, gpu }).partial(),
};

const build = z.object({
  dockerfile: staticText,
  context: staticText,
  target: staticText,
  args: z.record(z.string(), scalar),
  options: z.array(text),
  cacheFrom: z.unknown(),
});

export const metadataSchema = z.looseObject({ ...metadataKeys, id: text, entrypoint: text }).partial();

export const configSchema = z
  .looseObject(
    {
      ...metadataKeys,
      image: staticText.regex(/^\S+$/, 'must be the name of an image'),
      build: build.partial().loose(),
      dockerFile: staticText,
      context: staticText,
      features: z.record(z.string(), z.json()),
      overrideFeatureInstallOrder: z.array(staticText),
      dockerComposeFile: oneOrMany(staticText, 'must be a path or a list of paths'),
      service: staticText,
      runServices: z.array(staticText),
      workspaceFolder: staticText,
      workspaceMount: staticText,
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
