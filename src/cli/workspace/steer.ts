/** Asks a DevContainer for a state, and sees it there. */
import { devContainers, type DevContainer } from '../../api/devcontainer.ts';
import { applyVerb, IllegalStep } from '../../verbs/apply.ts';
import type { Verb } from '../../verbs/plan.ts';
import { existing, type Target } from '../cluster/connection.ts';
import { until } from '../cluster/follow.ts';
import { Exit } from '../exit.ts';
import { report } from '../output/terminal.ts';
import { isAsleep, standing, type Goal } from './goal.ts';

/** Resolves with the patched object. */
export function ask(target: Target, verb: Verb): Promise<DevContainer> {
  return applyVerb(target.client, () => existing(devContainers, target), verb).catch((error) => {
    throw error instanceof IllegalStep ? new Exit('refused', error.message) : error;
  });
}

/** Waits for the goal, and reports each step on the way. An idle workspace is woken if it is to run. */
export async function see(target: Target, goal: Goal, timeoutMs: number): Promise<DevContainer> {
  let reported = '';
  async function hasArrived(object: DevContainer): Promise<boolean> {
    const { phase = 'discovered', reason, message = 'Waiting for the operator.' } = object.status;
    const now = standing(object, goal);
    if (now === 'failed') throw new Exit('failed', `${target.name} failed (${reason}): ${message}`);
    if (now === 'diverted')
      throw new Exit('cancelled', `${target.name} was meanwhile asked to be ${object.spec.state ?? 'running'}`);
    if (now === 'reached') return true;
    const isMoving =
      ['discovered', 'queued', 'starting', 'stopping'].includes(phase) || /^(Pause|Resume)Failed$/.test(reason ?? '');
    if (isMoving && reported !== message) report(phase, (reported = message));
    if (goal === 'running' && isAsleep(object)) await wake(target);
    return false;
  }
  return until(devContainers, target, hasArrived, timeoutMs);
}

/** Of several who come at once, one wakes it. The others find that done, and do not restart it. */
async function wake(target: Target): Promise<void> {
  report('stopped', `Waking ${target.name}, which was idle.`);
  async function readIfAsleep(): Promise<DevContainer> {
    const object = await existing(devContainers, target);
    if (!isAsleep(object)) throw new IllegalStep();
    return object;
  }
  await applyVerb(target.client, readIfAsleep, 'start').catch((error) => {
    if (!(error instanceof IllegalStep)) throw error;
  });
}

/** The DevContainer once it can be entered. What a person stopped or paused stays so. */
export async function enterable(target: Target, { timeout, connectTimeout }: Patience): Promise<DevContainer> {
  const object = await existing(devContainers, target, AbortSignal.timeout(connectTimeout));
  const now = standing(object, 'running');
  if (now === 'reached') return object;
  if (now === 'underWay') return see(target, 'running', timeout);
  const { name } = target;
  const [state, verb] =
    now === 'failed'
      ? [`failed (${object.status.reason})`, 'start']
      : [object.spec.state, object.spec.state === 'paused' ? 'resume' : 'start'];
  throw new Exit('refused', `${name} is ${state}: run "berth ${verb} ${name}" first`);
}

/** In milliseconds. */
export interface Patience {
  /** For a workspace to start. */
  timeout: number;
  /** For the cluster or the pod to answer. */
  connectTimeout: number;
}
