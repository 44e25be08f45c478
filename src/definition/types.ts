import type { hooks, Metadata } from './devcontainer/schema.ts';
import type { LocalEnv } from './variables.ts';

/** Everything that a plan is made from. Paths of files are relative to the checkout. */
export interface Sources {
  /** Where the checkout is in the pod: `/workspaces/<repository>`. */
  checkout: string;
  devcontainerId: string;
  configPath?: string | undefined;
  read: (path: string) => string | undefined;
  /** Keys laid over the file's. */
  inline?: unknown;
  env: LocalEnv;
  allowPrivileged: boolean;
}

/** What an image says about itself. */
export interface ImageConfig {
  digest: string;
  user?: string | undefined;
  env: string[];
  entrypoint: string[];
  cmd: string[];
  workingDir?: string | undefined;
  /** The label `devcontainer.metadata`. */
  metadata?: string | undefined;
}

export interface DockerfileBuild {
  dockerfile: string;
  context: string;
  target?: string | undefined;
  args: Record<string, string>;
  options: string[];
}

export interface Features {
  options: Record<string, unknown>;
  installOrder?: string[] | undefined;
  /** Features install for these users. */
  remoteUser?: string | undefined;
  containerUser?: string | undefined;
}

/** An image or a Dockerfile, and the Features to add. A lone `image` needs no build. */
export interface ImageSource {
  image?: string;
  build?: DockerfileBuild;
  features?: Features;
}

export type Mount = { target: string; readOnly: boolean } & (
  | { type: 'workspace'; /** Below `/workspaces`. */ path: string }
  | { type: 'volume'; name: string }
  | { type: 'tmpfs'; bytes?: number | undefined }
);

export interface Port {
  port: number;
  protocol: 'TCP' | 'UDP';
}

export interface Container {
  name: string;
  source: ImageSource;
  user?: string | undefined;
  entrypoint?: string[] | undefined;
  command?: string[] | undefined;
  workingDir?: string | undefined;
  env: Record<string, string>;
  mounts: Mount[];
  ports: Port[];
  privileged: boolean;
  capAdd: string[];
  capDrop: string[];
  securityOpt: string[];
  limits: { cpus?: number; memory?: number; gpus?: number };
}

/** Another Compose service. */
export interface Service extends Container {
  /** Must succeed before the containers after it start. */
  healthcheck?: string[] | undefined;
  /** Runs to its end before the containers after it start. */
  runsOnce: boolean;
}

export interface LifecycleCommand {
  hook: (typeof hooks)[number];
  /** The Feature that brought it. */
  feature?: string | undefined;
  /** Run in parallel. Only the object form gives names. */
  processes: { name?: string; argv: string[] }[];
}

/** What all containers of a pod share. */
export interface PodSettings {
  /** Names and their addresses, for `/etc/hosts`. */
  hosts: Record<string, string>;
  hostname?: string;
  architecture?: string;
}

/** How a configuration runs. Texts may hold late references: see `variables.ts`. */
export interface Plan extends PodSettings {
  configPath?: string | undefined;
  checkout: string;
  workspaceFolder: string;
  dev: Container;
  /** In the order in which they start. */
  services: Service[];
  remoteUser?: string | undefined;
  remoteEnv: Record<string, string | null>;
  userEnvProbe: NonNullable<Metadata['userEnvProbe']>;
  overrideCommand: boolean;
  /** Features' scripts, run at every start. */
  entrypoints: string[];
  commands: LifecycleCommand[];
  hostRequirements: { cpus?: number; memory?: number; storage?: number };
  /** What was asked for and is not honoured, and why. */
  notices: string[];
  /** Files that the configuration names and the checkout lacks. */
  missing: string[];
  /**
   * The names that planning looked up in `Sources.env`, set or not, sorted. No other variable can change this plan.
   * What is expanded only inside the pod is not listed: a command's `$NAME`, or `${containerEnv:NAME}` in `remoteEnv`.
   */
  variablesRead: string[];
}
