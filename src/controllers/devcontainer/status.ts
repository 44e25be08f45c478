/** What a DevContainer's status says. Pure. */
import { restartAnnotation, type DevContainer, type DevContainerStatus } from '../../api/devcontainer.ts';
import type { Transition } from '../../api/lifecycle.ts';
import { conditionsOf, unrecorded, type Cause, type ConditionState } from '../../runtime/conditions.ts';
import { clip, sameJson } from '../../text.ts';
import { isOutdated } from './decide.ts';
import { projectFoldersAnnotation } from '../../workspace/labels.ts';
import { stateOf } from '../../workspace/readiness/pod-state.ts';
import { preparedOn } from '../../workspace/preparation/record.ts';
import type { Observed } from './step.ts';
import { isRecorded, lastChange, maxMessageLength } from './history/transitions.ts';
import { volumeNotices } from '../../workspace/volume.ts';

export function statusOf(
  observed: Observed,
  transitions: Transition[],
  waiting: Cause | undefined,
  before: DevContainerStatus,
  now: Date,
): DevContainerStatus {
  const { owner, settings, phase, memory, pod, volume, standing } = observed;
  const { reason, message } = waiting ?? lastChange(transitions)!;
  const cause = { reason, message: clip(message, maxMessageLength) };
  const isSignalling = memory.processes === 'freezing' || memory.processes === 'thawing';
  // One that stopped for idleness has done what its spec asks, and must not hold up a sync.
  const isReached =
    (phase === settings.state && !isSignalling) || (phase === 'stopped' && memory.idleGeneration !== undefined);
  // A failing health check is a reason to go in and look.
  const isUp = phase === 'running' || (phase === 'degraded' && pod !== undefined && stateOf(pod).is === 'ready');
  const states: ConditionState[] = [
    { type: 'Ready', holds: isReached, ...cause },
    { type: 'Reconciling', holds: !isReached && phase !== 'failed', ...cause },
    { type: 'Stalled', holds: phase === 'failed', ...cause },
    { type: 'Available', holds: isUp && !memory.processes, ...cause },
  ];
  if (pod && memory.podUid && phase !== 'stopping') {
    if (isOutdated(observed)) states.push(restartRequired('SpecChanged', 'The pod is from an earlier spec.'));
    else if (pod.metadata.annotations?.[projectFoldersAnnotation] !== settings.projectFolders) {
      states.push(restartRequired('ProjectChanged', "The ProjectConfig's shared folders have changed."));
    }
  }
  if (!isRecorded(transitions)) states.push(unrecorded);
  const found = volume && preparedOn(volume);
  // What was found for an earlier spec is shown only while a pod still runs by it.
  const prepared = memory.podUid || found?.pin === observed.workspace.pin ? found : undefined;
  const notices = [...(volume ? volumeNotices(volume, settings, memory) : []), ...(prepared?.notices ?? [])];
  return {
    observedGeneration: owner.generation!,
    phase,
    ...cause,
    podName: pod?.metadata.name,
    queuePosition: phase === 'queued' ? standing?.position : undefined,
    restarts: 0,
    ...memory,
    resolved: prepared?.resolved,
    notices: notices.length > 0 ? notices : undefined,
    transitions,
    conditions: conditionsOf(states, before.conditions, owner.generation!, now),
  };
}

function restartRequired(reason: string, cause: string): ConditionState {
  const message = `${cause} Set the annotation ${restartAnnotation} to a new value to replace the pod.`;
  return { type: 'RestartRequired', holds: true, reason, message };
}

/** Whether the two differ at most in the place in line, or in what is said about a wait. */
export function agreeInEssence(before: DevContainerStatus, after: DevContainerStatus): boolean {
  const essence = ({ conditions, ...status }: DevContainerStatus): object => ({
    ...status,
    queuePosition: undefined,
    reason: undefined,
    message: undefined,
    conditions: conditions?.map(({ type, status: holds }) => [type, holds]),
  });
  return sameJson(essence(before), essence(after));
}

/** A signal that keeps failing keeps its cause, so that each retry does not rewrite the status twice. */
export function signalFailure({ status: { reason, message = '' } }: DevContainer): Cause | undefined {
  return reason === 'PauseFailed' || reason === 'ResumeFailed' ? { reason, message } : undefined;
}
