/** Whether an object's status describes the object as it is now. */
import type { KubeObject } from '../kube/objects.ts';
import { restartAnnotation } from './devcontainer.ts';
import { rerunAnnotation } from './watcher.ts';

interface Status {
  observedGeneration?: unknown;
  observedRestart?: unknown;
  observedRerun?: unknown;
}

type WithStatus = Pick<KubeObject, 'metadata'> & { status?: Status };

/** These kinds always report `observedGeneration`, so a status without it has not been written yet. */
const workloads = new Set(['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet']);

/** An annotation does not raise the generation, so the status repeats the last value that was acted on. */
const requests = new Map<string, { annotation: string; field: keyof Status }>([
  ['DevContainer', { annotation: restartAnnotation, field: 'observedRestart' }],
  ['Watcher', { annotation: rerunAnnotation, field: 'observedRerun' }],
]);

/** Why the status is out of date, as the end of a sentence about the object. Undefined if it is current. */
export function whyStatusIsStale(kind: string, { metadata, status }: WithStatus): string | undefined {
  const { generation = 0, annotations = {} } = metadata;
  const observed = status?.observedGeneration ?? (workloads.has(kind) ? 0 : generation);
  if (typeof observed === 'number' && observed < generation) return `has no status for generation ${generation} yet`;
  const request = requests.get(kind);
  const requested = request && annotations[request.annotation];
  if (requested === undefined || requested === status?.[request!.field]) return undefined;
  return `has not acted on ${request!.annotation} yet`;
}

export function isStatusCurrent(kind: string, object: WithStatus): boolean {
  return whyStatusIsStale(kind, object) === undefined;
}
