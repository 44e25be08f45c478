import type { SharedFolder } from '../api/health.ts';
import type { DevContainerSpec, Template } from '../api/devcontainer.ts';
import type { ProjectConfigSpec } from '../api/project-config.ts';
import { fingerprint } from '../text.ts';

export interface OperatorSettings {
  helperImage: string;
  buildRegistry?: string;
}

/** A spec with its defaults filled in. */
export interface Settings extends DevContainerSpec {
  git?: Template['git'];
  state: NonNullable<DevContainerSpec['state']>;
  storage: { size: string | number; className?: string; whenDeleted: 'Retain' | 'Delete' };
  pod: NonNullable<DevContainerSpec['pod']>;
  maxRestarts: number;
  startTimeout: string;
  build: NonNullable<ProjectConfigSpec['build']>;
  helperImage: string;
  /** The project's, then the spec's. */
  sharedFolders: SharedFolder[];
  /** Identifies the project's part of those, if it has any. */
  projectFolders?: string;
  /** The size that the spec itself asks for. A change of the project's default grows nobody's volume. */
  ownSize?: string | number;
  /** Identifies what the spec says about the pod. Defaults are left out, so changing them replaces no pod. */
  podHash: string;
}

/** Each field comes from the spec, else from the ProjectConfig, else from the operator. */
export function settingsOf(
  spec: DevContainerSpec,
  project: ProjectConfigSpec | undefined,
  operator: OperatorSettings,
): Settings {
  const { git, config, env, envFrom, allowPrivileged, resources, pod, workspaces } = spec;
  const defaults = project?.devContainer ?? {};
  return {
    ...spec,
    // The CRD lets the URL be left out only beside a poolRef, where the template's is put in.
    git: git as Template['git'],
    state: spec.state ?? 'running',
    storage: { size: '10Gi', whenDeleted: 'Retain', ...defaults.storage, ...spec.storage },
    resources: {
      requests: { ...defaults.resources?.requests, ...spec.resources?.requests },
      limits: { ...defaults.resources?.limits, ...spec.resources?.limits },
    },
    pod: {
      ...defaults.pod,
      ...spec.pod,
      labels: { ...defaults.pod?.labels, ...spec.pod?.labels },
      annotations: { ...defaults.pod?.annotations, ...spec.pod?.annotations },
      nodeSelector: { ...defaults.pod?.nodeSelector, ...spec.pod?.nodeSelector },
    },
    maxRestarts: spec.maxRestarts ?? defaults.maxRestarts ?? 5,
    idleTimeout: spec.idleTimeout ?? defaults.idleTimeout,
    sharedFolders: [...(project?.workspaces ?? []), ...(workspaces ?? [])],
    projectFolders: project?.workspaces?.length ? fingerprint(project.workspaces) : undefined,
    startTimeout: spec.startTimeout ?? '30m',
    build: { registry: operator.buildRegistry?.replace(/\/+$/, ''), ...project?.build },
    helperImage: operator.helperImage,
    ownSize: spec.storage?.size,
    // Running pods carry this hash. A new field may be added here only in a way that leaves it unchanged when unset.
    podHash: fingerprint({
      git,
      config,
      env,
      envFrom,
      allowPrivileged: allowPrivileged || undefined,
      resources,
      pod,
      workspaces,
    }),
  };
}
