/** What `decide` is told, and what it can answer. */
import type { V1OwnerReference } from '@kubernetes/client-node';
import { devContainers, type DevContainerSpec, type Memory } from '../../api/devcontainer.ts';
import type { Phase } from '../../api/lifecycle.ts';
import type { Metadata, Pod } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import type { Claim } from './claim/record.ts';
import type { Readings } from './monitor/target.ts';
import type { Standing } from './admission-queue.ts';
import type { PreparationAction, Preparing } from '../../workspace/preparation/decide.ts';
import type { Settings } from '../../workspace/settings.ts';

export interface Pooled {
  pool: string;
  /** The spec as it was written, without the template. */
  own: DevContainerSpec;
  /** Unset if the pool does not exist, and nothing was ever taken from it. */
  claim?: Claim;
  template: Settings;
}

export interface Observed extends Preparing, Readings {
  owner: Metadata;
  settings: Settings;
  /** The latest value that the restart annotation had. */
  restart?: string;
  /** Set when that value only woke it: the one before, to which what was resolved belongs. */
  pinnedRestart?: string;
  phase?: Phase;
  /** When the phase was entered. */
  since: Date;
  memory: Memory;
  /** This DevContainer's own pod. */
  pod?: Pod;
  /** A pod that Berth made for an earlier DevContainer of the same name. */
  leftover?: Pod;
  /** The pod of a claimed member, while its pool still owns it. */
  member?: Pod;
  pooled?: Pooled;
  /** Why no pod can be made for now. */
  obstacle?: Cause;
  /** What the volume should say. */
  volumeAnnotations?: Record<string, string>;
  maxRunning?: number;
  standing?: Standing;
}

export interface Rest {
  do: 'wait';
  /** What it is waiting for, where that says more than the last transition does. */
  waiting?: Cause;
  /** Set when the cause is only to be found in the Events of this object. */
  askEventsOf?: Metadata;
  until?: Date;
}

/** Steps that change only what the controller knows. `memory` is laid over what it remembered. */
export type Note = { do: 'enter'; to: Phase; cause: Cause; memory?: Memory } | { do: 'remember'; memory: Memory };

/** Steps that change the cluster. */
export type Action =
  | PreparationAction
  | { do: 'setVolumeOwners'; owners: V1OwnerReference[] }
  | { do: 'reclaimVolume' }
  | { do: 'growVolume'; size: string }
  | { do: 'annotateVolume' }
  | { do: 'claim'; otherwise: Step }
  | { do: 'adoptPod'; pod: Pod }
  | { do: 'fit' }
  | { do: 'expire' }
  | { do: 'freeze' }
  | { do: 'thaw' };

export type Step = Rest | Note | Action;

export function enter(to: Phase, reason: string, message: string, memory?: Memory): Note {
  return { do: 'enter', to, cause: { reason, message }, memory };
}

export function remember(memory: Memory): Note {
  return { do: 'remember', memory };
}

export function fail(observed: Observed, { reason, message }: Cause): Note {
  const { owner, workspace } = observed;
  const memory = { ...retire(), failedGeneration: owner.generation, ...restartObserved(observed) };
  const advice = workspace.owner.kind === devContainers.kind ? 'Edit the spec, or restart it, to try again.' : '';
  return enter('failed', reason, `${message}${message.endsWith('\n') ? '' : ' '}${advice}`.trimEnd(), memory);
}

export function replace(cause: Cause, pod: Pod, memory: Memory): Note {
  return { do: 'enter', to: 'starting', cause, memory: { ...retire(pod), ...memory } };
}

/** Forgets all that was about the last pod or the wait for one, and marks it for removal if it is still there. */
export function retire(pod?: Pod): Memory {
  return {
    podUid: undefined,
    processes: undefined,
    retryAt: undefined,
    failedGeneration: undefined,
    idleGeneration: undefined,
    healthFailures: undefined,
    ticket: undefined,
    retiredPodUid: pod?.metadata.uid,
  };
}

/** Notes that the restart annotation has been acted on. */
export function restartObserved({ restart, pinnedRestart }: Observed): Memory {
  return { observedRestart: restart, pinnedRestart };
}

export function after(now: Date, ms: number): string {
  return new Date(now.getTime() + ms).toISOString();
}

/** When to look again at something that sends no event: soon at first, and less often the longer it lasts. */
export function nextLook(since: Date, now: Date): Date {
  const age = now.getTime() - since.getTime();
  return new Date(now.getTime() + Math.min(Math.max(age / 4, 1000), 15_000));
}
