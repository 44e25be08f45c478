/** A pool's member: a volume and a pod that the pool owns. What makes one fit to be given out. Pure. */
import type { DevContainerSpec } from '../api/devcontainer.ts';
import { group } from '../api/resource.ts';
import { controllerOf, type KubeObject, type Pod, type Volume } from '../kube/objects.ts';
import { fingerprint } from '../text.ts';
import { stateOf } from './readiness/pod-state.ts';
import { preparedOn, type Prepared } from './preparation/record.ts';
import type { Settings } from './settings.ts';

export const poolLabel = `${group}/pool`;
export const memberLabel = `${group}/member`;

/** On a pod that was a member. */
export const claimedAnnotation = `${group}/claimed-from`;

const pinPrefix = 'member ';

/** Unlike a DevContainer's, this includes the project's defaults: replacing a member disturbs nobody. */
export function memberPinOf(settings: Settings): string {
  const { podHash, resources, pod, sharedFolders, storage, startTimeout, build } = settings;
  return (
    pinPrefix +
    fingerprint([podHash, resources, pod, sharedFolders, storage.size, storage.className, startTimeout, build])
  );
}

/** Whether the checkout is still the one that was made for the pool, so that nobody has worked in it. */
export function isUnclaimed(prepared: Prepared | undefined): boolean {
  return prepared?.pin.startsWith(pinPrefix) ?? false;
}

export function isMemberOf(poolUid: string, object: KubeObject | undefined): boolean {
  return object !== undefined && controllerOf(object)?.uid === poolUid && !object.metadata.deletionTimestamp;
}

export function isAvailable(poolUid: string, pin: string, volume: Volume, pod: Pod | undefined): boolean {
  const isOwned = isMemberOf(poolUid, volume) && isMemberOf(poolUid, pod);
  return isOwned && preparedOn(volume)?.pin === pin && stateOf(pod!).is === 'ready';
}

/** Whether a running pod can be given what the claimant asks for. If not, it starts cold, which is slower and right. */
export function canFit({ env = [], git }: DevContainerSpec, template: Settings, { findings }: Prepared): boolean {
  const { secretRef, shareCredentials } = template.git ?? {};
  if (shareCredentials && git?.secretRef && git.secretRef.name !== secretRef?.name) return false;
  // What the configuration or another variable has read from a variable cannot be changed afterwards.
  const readers = JSON.stringify([
    findings.files,
    findings.images,
    template.config,
    template.env?.map(({ value }) => value),
  ]);
  return env.every(({ name, value = '', valueFrom }) => {
    const isPlain = /^[A-Za-z]\w*$/.test(name) && (valueFrom ? valueFrom.secretKeyRef : !/\$[$(]/.test(value));
    return isPlain && !new RegExp(`\\$(\\{(localEnv:|env:)?|\\()${name}\\b`).test(readers);
  });
}
