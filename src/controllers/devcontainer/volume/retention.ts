/**
 * Whether a volume is deleted with its DevContainer. Pure.
 *
 * The DevContainer's own `storage.whenDeleted` decides, as it stood at the deletion. Where that is unset, the default
 * counts that applied when the volume was created or claimed: no later ProjectConfig or pool can change it.
 *
 * The operator deletes the volume itself. With an owner reference, the garbage collector would act on the last spec that
 * the operator saw, and not on the last one that the user wrote.
 */
import type { DevContainer } from '../../../api/devcontainer.ts';
import { group } from '../../../api/resource.ts';
import { controllerOf, type Volume } from '../../../kube/objects.ts';
import { unusedSinceAnnotation } from '../../../workspace/labels.ts';
import type { Settings } from '../../../workspace/settings.ts';

/** The UID of the DevContainer that uses the volume. */
const usedByAnnotation = `${group}/used-by`;
/** `Delete` if that DevContainer's spec is silent, and the default was Delete when it got the volume. */
const defaultAnnotation = `${group}/when-deleted-default`;

type WhenDeleted = Settings['storage']['whenDeleted'];

/** What decides whether the volume is deleted, from a DevContainer as it was when it was deleted. */
export interface FinalState {
  whenDeleted?: WhenDeleted;
  volumeUid?: string;
  /** It was, or may have been, deleted with `--cascade=orphan`. */
  keepsDependents: boolean;
}

/**
 * Whether a deletion that finalizers hold up orphans the dependents. Undefined if the versions seen so far do not tell:
 * the garbage collector removes the finalizer `orphan` at once, and another finalizer may stay for long.
 */
export function isOrphaning(
  known: boolean | undefined,
  version: DevContainer,
  previous?: DevContainer,
): boolean | undefined {
  const { uid, deletionTimestamp, finalizers = [] } = version.metadata;
  if (!deletionTimestamp) return known;
  if (known || finalizers.includes('orphan')) return true;
  const beginsDeletion = previous?.metadata.uid === uid && !previous.metadata.deletionTimestamp;
  return beginsDeletion || finalizers.length === 0 || finalizers.includes('foregroundDeletion') ? false : known;
}

export function finalStateOf({ metadata, spec, status }: DevContainer, orphans: boolean | undefined): FinalState {
  const keepsDependents = orphans ?? Boolean(metadata.finalizers?.length);
  return { whenDeleted: spec.storage?.whenDeleted, volumeUid: status.volumeUid, keepsDependents };
}

export function usedBy(volume: Volume): string | undefined {
  return volume.metadata.annotations?.[usedByAnnotation];
}

export function whenDeletedOf(own: WhenDeleted | undefined, volume: Volume): WhenDeleted {
  return own ?? (volume.metadata.annotations?.[defaultAnnotation] === 'Delete' ? 'Delete' : 'Retain');
}

/** `final` is that of the DevContainer that used the volume. A volume that was restored from a backup has a new UID, and stays. */
export function isDeletedWith(final: FinalState, volume: Volume): boolean {
  const isSameVolume = (final.volumeUid ?? volume.metadata.uid) === volume.metadata.uid;
  return isSameVolume && !final.keepsDependents && whenDeletedOf(final.whenDeleted, volume) === 'Delete';
}

/** The annotations that a DevContainer's volume should have. `volume` is unset for one that it creates or claims. */
export function retentionAnnotations(
  uid: string,
  policy: { own?: WhenDeleted; withDefaults: WhenDeleted },
  volume?: Volume,
): Record<string, string> {
  // Version 0.1.0 marked a volume for deletion by giving it an owner.
  const takesDefault = !volume || controllerOf(volume)?.uid === uid;
  const keptDefault = volume && usedBy(volume) === uid ? whenDeletedOf(undefined, volume) : 'Retain';
  const isDefaultDelete = !policy.own && (takesDefault ? policy.withDefaults : keptDefault) === 'Delete';
  return { [usedByAnnotation]: uid, ...(isDefaultDelete && { [defaultAnnotation]: 'Delete' }) };
}

/** In a merge patch, this removes what an earlier state of the volume or of its DevContainer left. */
export const clearedAnnotations = {
  [usedByAnnotation]: null,
  [defaultAnnotation]: null,
  [unusedSinceAnnotation]: null,
};

/** Whether the volume's DevContainer is gone, and the volume has been neither deleted nor marked as unused yet. */
export function isLeftBehind(volume: Volume, currentUid: string | undefined): boolean {
  const { deletionTimestamp, ownerReferences = [], annotations } = volume.metadata;
  if (deletionTimestamp || controllerOf(volume)) return false;
  if (usedBy(volume)) return usedBy(volume) !== currentUid;
  return !currentUid && ownerReferences.length === 0 && !annotations?.[unusedSinceAnnotation];
}

/** The patch that marks a retained volume as unused. */
export function releasePatch(now: Date): { metadata: object } {
  return { metadata: { annotations: { ...clearedAnnotations, [unusedSinceAnnotation]: now.toISOString() } } };
}
