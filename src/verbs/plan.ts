/** What each verb asks of a DevContainer, for the CLI and the HTTP API alike. Pure. */
import { restartAnnotation, type DevContainer, type DevContainerSpec } from '../api/devcontainer.ts';
import { lifecycle, phases, type Phase } from '../api/lifecycle.ts';

export const verbs = ['start', 'stop', 'pause', 'resume', 'restart'] as const;

export type Verb = (typeof verbs)[number];

type State = NonNullable<DevContainerSpec['state']>;

export interface VerbPatch {
  metadata?: { annotations: Record<string, string> };
  spec?: { state: State };
}

export type VerbPlan = { do: 'patch'; patch: VerbPatch } | { do: 'refuse'; message: string };

interface Meaning {
  state: State;
  /** The phases that its first step may lead to. */
  enters: Phase[];
  /** Set where other verbs or the controller use the same edges for something else. */
  leaves?: Phase[];
}

const meanings: Record<Verb, Meaning> = {
  start: { state: 'running', enters: ['starting'], leaves: ['stopped', 'failed'] },
  stop: { state: 'stopped', enters: ['stopping', 'stopped'], leaves: phases.filter((phase) => phase !== 'stopping') },
  pause: { state: 'paused', enters: ['paused'] },
  resume: { state: 'running', enters: ['running'], leaves: ['paused'] },
  restart: { state: 'running', enters: ['starting'] },
};

/** The phases in which the lifecycle has a step for this verb. */
export function phasesFor(verb: Verb): Phase[] {
  const { enters, leaves = phases } = meanings[verb];
  return leaves.filter((phase) => lifecycle[phase].some((next) => enters.includes(next)));
}

/** The merge patch that carries out a verb, or why it is refused. `now` becomes the restart annotation's value. */
export function planVerb({ metadata, spec, status }: DevContainer, verb: Verb, now: Date): VerbPlan {
  const phase = status.phase ?? 'discovered';
  const asked = spec.state ?? 'running';
  const allowed = phasesFor(verb);
  // A pause that fails, or that waits for the pod, must not be a dead end.
  const takesBackPause = verb === 'resume' && asked === 'paused';
  if (!allowed.includes(phase) && !takesBackPause) {
    const when = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(allowed);
    return { do: 'refuse', message: `cannot ${verb} ${metadata.name}: it is ${phase}, and must be ${when}` };
  }

  const { state } = meanings[verb];
  // These are down although the spec may say running, so the state alone would change nothing.
  const needsReviving = verb === 'start' && (phase === 'failed' || status.reason === 'Idle');
  const patch: VerbPatch = {};
  if (state !== asked) patch.spec = { state };
  if (verb === 'restart' || needsReviving) patch.metadata = { annotations: { [restartAnnotation]: now.toISOString() } };
  return { do: 'patch', patch };
}
