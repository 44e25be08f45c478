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
const userAnnotation = `${group}/used-by`;
/** `Delete` if that DevContainer's spec is silent, and the default was Delete when it got the volume. */
const defaultAnnotation = `${group}/when-deleted-default`;

type WhenDeleted = Settings['storage']['whenDeleted'];

/** What the fate of the volume depends on, from a DevContainer as it was when it was deleted. */
export interface FinalState {
  whenDeleted?: WhenDeleted;
  volumeUid?: string;
  /** It was deleted with `--cascade=orphan`. */
  keepsDependents: boolean;
}

export function finalStateOf({ metadata, spec, status }: DevContainer): FinalState {
  const keepsDependents = metadata.finalizers?.includes('orphan') ?? false;
  return { whenDeleted: spec.storage?.whenDeleted, volumeUid: status.volumeUid, keepsDependents };
}

export function userOf(volume: Volume): string | undefined {
  return volume.metadata.annotations?.[userAnnotation];
}

export function whenDeletedOf(own: WhenDeleted | undefined, volume: Volume): WhenDeleted {
  return own ?? (volume.metadata.annotations?.[defaultAnnotation] === 'Delete' ? 'Delete' : 'Retain');
}

/** `final` is that of the volume's user. A volume that was restored from a backup has a new UID, and stays. */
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
  const keptDefault = volume && userOf(volume) === uid ? whenDeletedOf(undefined, volume) : 'Retain';
  const isDefaultDelete = !policy.own && (takesDefault ? policy.withDefaults : keptDefault) === 'Delete';
  return { [userAnnotation]: uid, ...(isDefaultDelete && { [defaultAnnotation]: 'Delete' }) };
}

/** In a merge patch, this removes what an earlier state of the volume or its user left. */
export const clearedAnnotations = { [userAnnotation]: null, [defaultAnnotation]: null, [unusedSinceAnnotation]: null };

/** Whether the volume's DevContainer is gone, and the volume has been neither deleted nor marked as unused yet. */
export function isLeftBehind(volume: Volume, currentUid: string | undefined): boolean {
  const { deletionTimestamp, ownerReferences = [], annotations } = volume.metadata;
  if (deletionTimestamp || controllerOf(volume)) return false;
  if (userOf(volume)) return userOf(volume) !== currentUid;
  return !currentUid && ownerReferences.length === 0 && !annotations?.[unusedSinceAnnotation];
}

/** The patch that marks a retained volume as unused. */
export function releasePatch(now: Date): { metadata: object } {
  return { metadata: { annotations: { ...clearedAnnotations, [unusedSinceAnnotation]: now.toISOString() } } };
}
