/** Carries out the steps that change the cluster. Each answers with what the controller should note, if anything. */
import type { V1Pod } from '@kubernetes/client-node';
import { devContainers } from '../../api/devcontainer.ts';
import { DefinitionError } from '../../definition/error.ts';
import { messageOf } from '../../errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Informer } from '../../kube/informer.ts';
import { controllerOf, pods, volumes, type KubeObject, type Pod, type Volume } from '../../kube/objects.ts';
import { matchesSelector } from '../../kube/selector.ts';
import type { Leadership } from '../../kube/leadership.ts';
import { hasCode } from '../../kube/transport.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { StaleCache } from '../../runtime/loop.ts';
import type { Claims } from './claim/claims.ts';
import { adoptionOf, fit } from './claim/hand-over.ts';
import { repositoryAnnotation, unusedSinceAnnotation } from '../../workspace/labels.ts';
import { causeOf, type Finding } from '../../workspace/preparation/decide.ts';
import { findOut } from '../../workspace/preparation/find-out.ts';
import { helperLabel } from '../../workspace/preparation/helper-pods.ts';
import type { Inspector } from '../../workspace/preparation/inspector.ts';
import { withLastLines } from '../../workspace/preparation/logs.ts';
import { annotationsOf, preparedOn } from '../../workspace/preparation/record.ts';
import { signalPod, type Fence } from '../../workspace/signals.ts';
import { enter, fail, nextLook, remember, type Action, type Observed, type Step } from './step.ts';
import { buildVolume } from '../../workspace/volume.ts';

export interface Cluster {
  client: KubeClient;
  leadership: Leadership;
  pods: Informer<Pod>;
  volumes: Informer<Volume>;
  claims: Claims;
  inspector: Inspector;
}

export async function act(action: Action, observed: Observed, cluster: Cluster): Promise<Step | undefined> {
  switch (action.do) {
    case 'createVolume':
      return createVolume(observed, cluster);
    case 'setVolumeOwners':
      return patchVolume(observed, cluster, { metadata: { ownerReferences: action.owners } });
    case 'reclaimVolume':
      return patchVolume(observed, cluster, { metadata: { annotations: { [unusedSinceAnnotation]: null } } });
    case 'growVolume':
      return patchVolume(observed, cluster, { spec: { resources: { requests: { storage: action.size } } } }).catch(
        (error) => {
          if (!hasCode(error, 403, 422)) throw error;
          return remember({ refusedSize: action.size });
        },
      );
    case 'annotateVolume':
      return patchVolume(observed, cluster, { metadata: { annotations: observed.volumeAnnotations } });
    case 'claim':
      return (await cluster.claims.take(observed)) ? undefined : action.otherwise;
    case 'adoptPod':
      cluster.pods.remember(await cluster.client.patch(pods, action.pod, adoptionOf(observed)));
      return undefined;
    case 'fit':
      return fitPod(observed, cluster);
    case 'expire':
      await cluster.client.delete<KubeObject>(devContainers, { metadata: observed.owner });
      return { do: 'wait' };
    case 'createPod':
      return createPod(action.pod, observed, cluster);
    case 'createHelper':
      return createHelper(action.pod, observed, cluster);
    case 'inspect':
    case 'collect':
      return record(action, observed, cluster);
    case 'fail': {
      const { cause, log } = action;
      return fail(observed, log ? await withLastLines(cluster.client, observed.workspace, cause, log) : cause);
    }
    case 'removePod':
      await cluster.client.delete(pods, action.pod);
      return { do: 'wait' };
    case 'freeze':
    case 'thaw':
      return signal(action.do, observed, cluster);
  }
}

async function createVolume(
  observed: Observed,
  cluster: Cluster,
  annotations?: Record<string, string>,
): Promise<Step | undefined> {
  const { workspace, volumeAnnotations } = observed;
  const { namespace, claimName: name } = workspace;
  try {
    const manifest = buildVolume(workspace, { ...volumeAnnotations, ...annotations });
    cluster.volumes.remember(await cluster.client.create(volumes, namespace, manifest));
    return undefined;
  } catch (error) {
    if (!hasCode(error, 409)) return refused(observed, error, 'VolumeRejected');
    const taken = await cluster.volumes.readLive({ namespace, name });
    if (!taken || isLabelled(taken, observed)) throw new StaleCache();
    const labels = Object.entries(workspace.labels).map((pair) => pair.join('='));
    const message = `Berth did not make the volume ${name}. Choose another name, or label it ${labels.join(' ')} to use it.`;
    return blocked(observed, { reason: 'VolumeNameTaken', message });
  }
}

async function patchVolume({ volume }: Observed, cluster: Cluster, patch: object): Promise<undefined> {
  cluster.volumes.remember(await cluster.client.patch(volumes, volume!, patch));
}

async function record(step: Finding, observed: Observed, cluster: Cluster): Promise<Step | undefined> {
  let annotations;
  try {
    annotations = annotationsOf(await findOut(step, observed, cluster));
    if (observed.settings.git) annotations[repositoryAnnotation] = observed.settings.git.url;
  } catch (error) {
    if (error instanceof DefinitionError) return fail(observed, causeOf(error));
    return blocked(observed, {
      reason: 'LogUnreadable',
      message: `Cannot read the helper's answer: ${messageOf(error)}`,
    });
  }
  return observed.volume
    ? patchVolume(observed, cluster, { metadata: { annotations } }).catch((error) =>
        refused(observed, error, 'VolumeRejected'),
      )
    : createVolume(observed, cluster, annotations);
}

async function createHelper(manifest: V1Pod, observed: Observed, cluster: Cluster): Promise<Step | undefined> {
  const ref = { namespace: observed.owner.namespace, name: manifest.metadata!.name! };
  try {
    const pod = await cluster.client.create(pods, ref.namespace, manifest);
    cluster.pods.remember(pod);
    return undefined;
  } catch (error) {
    if (!hasCode(error, 409)) return refused(observed, error, 'PodRejected');
    // Another workspace may just have started the same build.
    const taken = await cluster.pods.readLive(ref);
    if (!taken || taken.metadata.labels?.[helperLabel]) throw new StaleCache();
    return nameTaken(observed, ref.name);
  }
}

async function createPod(manifest: V1Pod, observed: Observed, cluster: Cluster): Promise<Step> {
  const { owner, workspace } = observed;
  const made = ({ metadata }: Pod): Step =>
    remember({ podUid: metadata.uid, retiredPodUid: undefined, retryAt: undefined });
  try {
    const pod = await cluster.client.create(pods, owner.namespace, manifest);
    cluster.pods.remember(pod);
    return made(pod);
  } catch (error) {
    if (!hasCode(error, 409)) return refused(observed, error, 'PodRejected');
    const taken = await cluster.pods.readLive(workspace);
    if (!taken || isLabelled(taken, observed)) throw new StaleCache();
    if (controllerOf(taken)?.uid === owner.uid) return made(taken);
    return nameTaken(observed, workspace.name);
  }
}

async function fitPod(observed: Observed, cluster: Cluster): Promise<Step> {
  const waiting = { reason: 'Claiming', message: "The pool's member is getting its variables and its revision." };
  let done;
  try {
    done = await fit(cluster.client, observed);
  } catch (error) {
    waiting.message = `Cannot hand the pool's member over: ${messageOf(error)}`;
  }
  if (!done) return blocked(observed, waiting);
  const { commit } = done;
  const prepared = preparedOn(observed.volume!);
  if (commit && prepared) {
    const [findings, resolved] = [
      { ...prepared.findings, commit },
      { ...prepared.resolved, commit },
    ];
    const annotations = annotationsOf({ ...prepared, pin: observed.workspace.pin, findings, resolved });
    await patchVolume(observed, cluster, { metadata: { annotations } });
  }
  return enter('running', 'PodReady', "The pool's member is ready.");
}

function nameTaken(observed: Observed, name: string): Step {
  const message = `Berth did not make the pod ${name}, and leaves it alone. Delete it, or choose another name.`;
  return blocked(observed, { reason: 'PodNameTaken', message });
}

async function signal(what: 'freeze' | 'thaw', observed: Observed, { client, leadership }: Cluster): Promise<Step> {
  const reason = what === 'freeze' ? 'PauseFailed' : 'ResumeFailed';
  const done = { processes: what === 'freeze' ? ('frozen' as const) : undefined };
  try {
    const fence: Fence = {
      generation: observed.owner.generation!,
      liveGeneration: async () => (await client.get(devContainers, observed.owner))?.metadata.generation,
    };
    const survivors = await signalPod(client.config, observed.pod!, what, fence, leadership.signal);
    if (!survivors || observed.phase === 'paused') return remember(done);
    return enter('paused', 'PartlyPaused', `These processes belong to another user and run on: ${survivors}`, done);
  } catch (error) {
    return blocked(observed, { reason, message: `Cannot signal its processes: ${messageOf(error)}` });
  }
}

/** What is invalid stays so. What a quota or a policy forbids may be allowed later. */
function refused(observed: Observed, error: unknown, reason: string): Step {
  const message = messageOf(error);
  const isPolicy = /admission webhook|ValidatingAdmissionPolicy/.test(message);
  if (hasCode(error, 400, 422) && !isPolicy) return fail(observed, { reason: 'InvalidSpec', message: `${message}.` });
  if (!hasCode(error, 403) && !isPolicy) throw error;
  return blocked(observed, { reason: /\bquota\b/.test(message) ? 'QuotaExceeded' : reason, message });
}

function blocked({ since }: Observed, waiting: Cause): Step {
  return { do: 'wait', waiting, until: nextLook(since, new Date()) };
}

function isLabelled({ metadata }: KubeObject, { workspace }: Observed): boolean {
  return matchesSelector({ matchLabels: workspace.labels }, metadata.labels);
}
