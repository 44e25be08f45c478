/**
 * The next step on the way from settings to a pod: read the image, or clone and build. Pure, and the same for any owner.
 *
 * All progress is in the cluster, as helper pods and one annotation on the volume, so whoever leads next carries on.
 */
import type { V1Pod } from '@kubernetes/client-node';
import { DefinitionError } from '../../definition/error.ts';
import { controllerOf, type Pod, type Volume } from '../../kube/objects.ts';
import { matchesSelector } from '../../kube/selector.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { isUnclaimed } from '../pool-member.ts';
import { helperStateOf } from '../readiness/pod-state.ts';
import { buildPod } from '../pod/pod.ts';
import { clashOf } from '../pod/shared-folders.ts';
import type { Workspace } from '../workspace.ts';
import { blueprintOf, directImageOf } from './blueprint.ts';
import {
  attemptAnnotation,
  buildName,
  builderPod,
  fetchName,
  fetchPod,
  prepareName,
  preparePod,
} from './helper-pods.ts';
import type { Log } from './logs.ts';
import { preparedOn, type Prepared } from './record.ts';

/** A node that refuses pods would refuse the next just as quickly. */
const retryDelayMs = 3000;

export interface Preparing {
  workspace: Workspace;
  volume?: Volume;
  /** The helper pods of the whole namespace: a build may be another workspace's. */
  helpers: Pod[];
}

export type Finding =
  /** Read an image's label from the operator, and record it on the volume, which is made if need be. */
  | { do: 'inspect'; image: string }
  /** Record a helper's answer: that of a build if `built` names its image. */
  | { do: 'collect'; pod: Pod; built?: string };

export type PreparationAction =
  | Finding
  | { do: 'createVolume' }
  | { do: 'createHelper'; pod: V1Pod }
  | { do: 'removePod'; pod: Pod }
  /** The end of the log, if one is named, says more. */
  | { do: 'fail'; cause: Cause; log?: Log }
  | { do: 'createPod'; pod: V1Pod };

export type Preparation =
  PreparationAction | { do: 'awaitEdit'; cause: Cause } | { do: 'awaitHelper'; pod: Pod; cause?: Cause; until?: Date };

export function decidePreparation(preparing: Preparing, now: Date): Preparation {
  try {
    return next(preparing, now);
  } catch (error) {
    return { do: 'fail', cause: causeOf(error) };
  }
}

export function causeOf(error: unknown): Cause {
  if (!(error instanceof DefinitionError)) throw error;
  return { reason: error.reason, message: `${error.message}.` };
}

function next(preparing: Preparing, now: Date): Preparation {
  const { workspace, volume, helpers } = preparing;
  const prepared = volume && preparedOn(volume);
  if (!prepared || !isCurrent(prepared, workspace)) return discover(preparing, now);

  const blueprint = blueprintOf(workspace, prepared.findings);
  const { dev, services, checkout } = blueprint.plan;
  const clash = clashOf(workspace.settings.sharedFolders, checkout);
  if (clash) return { do: 'awaitEdit', cause: clash };
  const unbuilt = [dev, ...services].find(({ name }) => blueprint.images[name]?.unbuilt);
  if (!unbuilt) return { do: 'createPod', pod: buildPod(workspace, blueprint) };

  const image = blueprint.images[unbuilt.name]!.name;
  const pod = helpers.find(({ metadata }) => metadata.name === buildName(image));
  if (!pod) return { do: 'createHelper', pod: builderPod(workspace, prepared.findings, unbuilt.source, image) };
  if (prepared.staleBuilds.includes(pod.metadata.uid)) return remove(pod);
  return follow(
    pod,
    { reason: 'Building', message: `The pod ${pod.metadata.name} is building the image.` },
    now,
    image,
  );
}

/** An image that was missing for an earlier start may exist by now, or be wanted in another registry. */
function isCurrent({ pin, attempt, findings }: Prepared, workspace: Workspace): boolean {
  return (
    pin === workspace.pin &&
    (attempt === workspace.attempt || !Object.values(findings.images).some(({ unbuilt }) => unbuilt))
  );
}

function discover({ workspace, volume, helpers }: Preparing, now: Date): Preparation {
  const image = directImageOf(workspace);
  if (image) return { do: 'inspect', image };
  if (!volume) return { do: 'createVolume' };
  const pod = helpers.find(({ metadata }) => metadata.name === prepareName(workspace));
  if (!pod) return { do: 'createHelper', pod: preparePod(workspace, isUnclaimed(preparedOn(volume))) };
  if (!isOfAttempt(pod, workspace)) return remove(pod);
  return follow(
    pod,
    { reason: 'Preparing', message: `The pod ${pod.metadata.name} is fetching and reading the configuration.` },
    now,
  );
}

/** The next step in fetching a claimant's revision for the pod that runs. Nothing, once it is on the volume. */
export function decideFetch({ workspace, helpers }: Preparing, running: Pod, now: Date): Preparation | undefined {
  const pod = helpers.find(({ metadata }) => metadata.name === fetchName(workspace));
  if (!pod) return { do: 'createHelper', pod: fetchPod(workspace, running.spec!.nodeName!) };
  if (!isOfAttempt(pod, workspace)) return remove(pod);
  const step = follow(
    pod,
    { reason: 'Preparing', message: `The pod ${pod.metadata.name} is fetching the revision.` },
    now,
  );
  return step.do === 'collect' ? undefined : step;
}

function follow(pod: Pod, working: Cause, now: Date, built?: string): Preparation {
  const state = helperStateOf(pod);
  switch (state.is) {
    case 'pending':
      return { do: 'awaitHelper', pod, cause: state.cause };
    case 'working':
      return { do: 'awaitHelper', pod, cause: working };
    case 'done':
      return { do: 'collect', pod, built };
    case 'terminal':
      return failureOf(pod, state);
    case 'lost': {
      const until = new Date(Date.parse(pod.metadata.creationTimestamp) + retryDelayMs);
      return until > now && !pod.metadata.deletionTimestamp
        ? { do: 'awaitHelper', pod, cause: state.cause, until }
        : remove(pod);
    }
  }
}

export function failureOf(pod: Pod, { cause, container }: { cause: Cause; container?: string }): PreparationAction {
  return { do: 'fail', cause, log: container ? { pod, container } : undefined };
}

function remove(pod: Pod): Preparation {
  return { do: 'removePod', pod };
}

function isOfAttempt({ metadata }: Pod, { attempt }: Workspace): boolean {
  return metadata.annotations?.[attemptAnnotation] === attempt;
}

/**
 * One of the workspace's helper pods that has no more use. Finished ones stay until the start is over, which gives
 * those who waited for the same build time to see it; a failed one stays for its log.
 */
export function spareHelper({ workspace, helpers }: Preparing, stage: 'starting' | 'failed' | 'over'): Pod | undefined {
  return helpers.find((pod) => {
    // A pool owns the helpers of all its members.
    const isOwn =
      controllerOf(pod)?.uid === workspace.owner.uid &&
      matchesSelector({ matchLabels: workspace.labels }, pod.metadata.labels);
    if (!isOwn || pod.metadata.deletionTimestamp) return false;
    if (stage === 'starting') return !isOfAttempt(pod, workspace);
    return stage === 'over' || helperStateOf(pod).is !== 'terminal';
  });
}
