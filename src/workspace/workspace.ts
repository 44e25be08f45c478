import type { V1OwnerReference } from '@kubernetes/client-node';
import type { Settings } from './settings.ts';

/** All that pods are built and prepared from. Nothing here says that the owner is a DevContainer. */
export interface Workspace {
  namespace: string;
  /** Of its pod. */
  name: string;
  owner: V1OwnerReference;
  /** For each of its pods. */
  labels: Record<string, string>;
  claimName: string;
  /** The folder below `/workspaces`, when no repository names one. */
  folder: string;
  settings: Settings;
  /** What was found stays in use for as long as this stays the same. */
  pin: string;
  /** Differs for each start. The helper pods and failures of an earlier one do not count. */
  attempt: string;
}
