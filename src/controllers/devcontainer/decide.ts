/** The next step for one DevContainer. Pure: the controller takes it, looks again, and stops at `rest`. */
import { milliseconds } from '../../api/duration.ts';
import { discovery } from '../../api/lifecycle.ts';
import type { Pod } from '../../kube/objects.ts';
import { afterCrash, lookAfter } from './decide-running.ts';
import { needsFitting, needsHelperToFetch } from './claim/hand-over.ts';
import { podHashAnnotation } from '../../workspace/labels.ts';
import { hasEnded, stateOf } from '../../workspace/readiness/pod-state.ts';
import {
  decideFetch,
  decidePreparation,
  failureOf,
  spareHelper,
  type Preparation,
} from '../../workspace/preparation/decide.ts';
import { after, enter, restartObserved, remember, replace, retire, type Observed, type Step } from './step.ts';
import { volumeUpkeep, whyUnusable } from '../../workspace/volume.ts';
import { waitForPod, waitForRemoval } from '../../workspace/readiness/waiting.ts';

const rest: Step = { do: 'wait' };

export function decide(observed: Observed, now: Date): Step {
  if (!observed.phase) return enter(discovery.to, discovery.reason, discovery.message);
  const expiry = expiryOf(observed);
  if (expiry && expiry <= now) return { do: 'expire' };
  const step = next(observed, now);
  return step.do === 'wait' && expiry && !(step.until && step.until < expiry) ? { ...step, until: expiry } : step;
}

/** Creation times are cut to the second, so one is added: a ttl never ends early. */
function expiryOf({ owner, settings: { ttl } }: Observed): Date | undefined {
  const expiry = new Date(Date.parse(owner.creationTimestamp) + 1000 + milliseconds(ttl ?? ''));
  return Number.isNaN(expiry.getTime()) ? undefined : expiry;
}

function next(observed: Observed, now: Date): Step {
  const { owner, settings, phase, memory, member, restart } = observed;
  const upkeep = volumeUpkeep(observed);
  if (upkeep) return upkeep;
  if (member) return { do: 'adoptPod', pod: member };
  const spare = spareHelper(observed, phase === 'starting' || phase === 'failed' ? phase : 'over');
  if (spare) return { do: 'removePod', pod: spare };

  if (phase === 'stopping') return finishStopping(observed, now);
  if (settings.state === 'stopped') return stop(observed, now);
  if (phase === 'failed') return revive(observed, now);
  if (phase === 'stopped' && memory.idleGeneration === owner.generation && restart === memory.observedRestart)
    return rest;
  const isDown = phase === 'discovered' || phase === 'queued' || phase === 'stopped';
  return isDown ? admit(observed, 'StartRequested', 'The pod is being made.') : keepRunning(observed, now);
}

function stop(observed: Observed, now: Date): Step {
  const { phase, pod, memory, restart } = observed;
  if (phase === 'discovered' || phase === 'queued')
    return enter('stopped', 'StopRequested', 'It was not started.', retire());
  if (phase !== 'stopped') return enter('stopping', 'StopRequested', 'Its processes are given time to finish.');
  if (restart !== memory.observedRestart) return remember(restartObserved(observed));
  return pod ? remove(pod, now) : rest;
}

function finishStopping({ pod, memory: { idleGeneration } }: Observed, now: Date): Step {
  if (pod) return remove(pod, now);
  if (!idleGeneration) return enter('stopped', 'Stopped', 'The pod is gone and the volume is kept.', retire());
  return enter('stopped', 'Idle', 'It was not in use. A restart, or an edit of the spec, wakes it.', {
    ...retire(),
    idleGeneration,
  });
}

/** A start from a phase that holds no place under `maxRunning`. */
function admit(observed: Observed, reason: string, message: string): Step {
  const { standing, phase, pod, memory, restart } = observed;
  // The pod of a failure is replaced. Any other is from before a restore, and is taken on.
  const replaced = phase === 'failed' || pod?.metadata.uid === memory.retiredPodUid ? pod : undefined;
  if (!standing || standing.mayStart) return start(observed, reason, message, replaced);
  if (phase === 'queued') return restart === memory.observedRestart ? rest : remember(restartObserved(observed));
  const ticket = { ...retire(replaced), ...restartObserved(observed), ticket: standing.nextTicket };
  return enter('queued', 'MaxRunningReached', "It waits for a place under the ProjectConfig's maxRunning.", ticket);
}

/** A start that somebody asked for, which forgets earlier failures. */
function start(observed: Observed, reason: string, message: string, replaced?: Pod): Step {
  return enter('starting', reason, message, { ...retire(replaced), ...restartObserved(observed), restarts: 0 });
}

function revive(observed: Observed, now: Date): Step {
  const { owner, memory, pod, restart } = observed;
  if (restart !== memory.observedRestart) return admit(observed, 'RestartRequested', 'A restart was asked for.');
  if (owner.generation !== memory.failedGeneration) return admit(observed, 'SpecChanged', 'The spec was edited.');
  // A pod that has ended stays, because its log explains the failure.
  return pod && !hasEnded(pod) ? remove(pod, now) : rest;
}

function keepRunning(observed: Observed, now: Date): Step {
  const { settings, phase, memory, pod, restart } = observed;
  const isLost = memory.podUid ? memory.podUid !== pod?.metadata.uid : !pod && phase !== 'starting';
  if (isLost) return enter('starting', 'PodLost', 'The pod is gone.', retire());
  if (!pod) return makePod(observed, now);
  if (pod.metadata.uid === memory.retiredPodUid) return remove(pod, now);
  if (!memory.podUid) return remember({ podUid: pod.metadata.uid, retiredPodUid: undefined, retryAt: undefined });

  if (restart !== memory.observedRestart) return start(observed, 'RestartRequested', 'A restart was asked for.', pod);
  if (isOutdated(observed) && settings.updateStrategy !== 'OnRestart') {
    return start(observed, 'SpecChanged', 'The spec was edited, so the pod is replaced.', pod);
  }

  const state = stateOf(pod);
  switch (state.is) {
    case 'ready':
      return phase === 'starting' ? finishStarting(observed, pod, now) : lookAfter(observed, pod, now);
    case 'unready': {
      // Kubernetes keeps a volume only for a pod that has a node. Any other would wait for it for ever.
      if (!pod.spec?.nodeName && (!observed.volume || observed.volume.metadata.deletionTimestamp)) {
        return replace(
          { reason: 'VolumeLost', message: 'The volume was deleted before the pod could start.' },
          pod,
          {},
        );
      }
      if (phase === 'starting') return waitForPod(observed, pod, state.cause, now);
      const message =
        state.cause?.message ?? `The pod is not ready. Its node ${pod.spec?.nodeName} may be unreachable.`;
      return phase === 'degraded' ? rest : enter('degraded', 'PodNotReady', message);
    }
    case 'lost':
      // A node that refuses pods would refuse the next just as quickly.
      return replace(state.cause, pod, pod.metadata.deletionTimestamp ? {} : { retryAt: after(now, 1000) });
    case 'crashed':
      return afterCrash(observed, pod, state.cause, now);
    case 'terminal':
      return failureOf(pod, state);
  }
}

function makePod(observed: Observed, now: Date): Step {
  const { owner, memory, restart, leftover, volume, pooled, obstacle } = observed;
  if (restart !== memory.observedRestart)
    return remember({ ...restartObserved(observed), restarts: 0, retryAt: undefined });
  if (leftover) return remove(leftover, now);
  if (memory.retryAt && new Date(memory.retryAt) > now) return { do: 'wait', until: new Date(memory.retryAt) };
  const waiting = obstacle ?? (volume && whyUnusable(volume, owner));
  if (waiting) return { do: 'wait', waiting };
  const cold = stepOf(decidePreparation(observed, now), observed, now);
  return pooled && !volume ? { do: 'claim', otherwise: cold } : cold;
}

function finishStarting(observed: Observed, pod: Pod, now: Date): Step {
  if (!needsFitting(observed, pod)) return enter('running', 'PodReady', 'The pod is ready.');
  const fetching = needsHelperToFetch(observed) ? decideFetch(observed, pod, now) : undefined;
  return fetching ? stepOf(fetching, observed, now) : { do: 'fit' };
}

function stepOf(step: Preparation, observed: Observed, now: Date): Step {
  if (step.do === 'removePod') return remove(step.pod, now);
  if (step.do === 'awaitEdit') return { do: 'wait', waiting: step.cause };
  if (step.do !== 'awaitHelper') return step;
  return { ...waitForPod(observed, step.pod, step.cause, now), ...(step.until && { until: step.until }) };
}

function remove(pod: Pod, now: Date): Step {
  return pod.metadata.deletionTimestamp ? waitForRemoval(pod, now) : { do: 'removePod', pod };
}

/** Without its pool's template, nothing can be said about a pod. */
export function isOutdated({ pod, settings, obstacle }: Observed): boolean {
  return pod !== undefined && !obstacle && pod.metadata.annotations?.[podHashAnnotation] !== settings.podHash;
}
