import type { KubeConfig } from '@kubernetes/client-node';
import { containerName, type DevContainer } from '../../api/devcontainer.ts';
import { messageOf, UserError } from '../../errors.ts';
import type { ContainerRef } from '../../kube/remote-process.ts';
import { hasCode } from '../../kube/transport.ts';
import { Exit } from '../exit.ts';

/** The main container of a running workspace, and how to connect to it. */
export interface WorkspaceContainer extends ContainerRef {
  config: KubeConfig;
  /** In milliseconds. */
  connectTimeout: number;
}

export function containerOf(
  config: KubeConfig,
  { metadata, status }: DevContainer,
  connectTimeout: number,
): WorkspaceContainer {
  return { config, namespace: metadata.namespace, name: status.podName!, container: containerName, connectTimeout };
}

/** Explains why an exec could not connect. A refused login or permission is the user's to fix, and is no outage. */
export function connectError({ name }: WorkspaceContainer, error: unknown, timeout: AbortSignal): UserError {
  if (hasCode(error, 401, 403)) return new UserError(error.message);
  const cause = timeout.aborted ? 'it did not answer in time' : messageOf(error);
  return new Exit('unreachable', `cannot reach the pod ${name}: ${cause}`);
}
