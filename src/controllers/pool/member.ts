/** Makes a member with the very steps that start a DevContainer. It has no history, so where one would go on, it ends. */
import { pools, type Pool } from '../../api/pool.ts';
import { group } from '../../api/resource.ts';
import { act, type Cluster } from '../devcontainer/act.ts';
import { memberLabel, memberPinOf, poolLabel } from '../../workspace/pool-member.ts';
import { decide } from '../devcontainer/decide.ts';
import { managedLabels } from '../../workspace/labels.ts';
import { helperLabel } from '../../workspace/preparation/helper-pods.ts';
import type { Settings } from '../../workspace/settings.ts';
import type { Observed, Rest, Step } from '../devcontainer/step.ts';
import { volumeName } from '../../workspace/volume.ts';
import { controllerOf, ownerReference } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { fingerprint } from '../../text.ts';

/** On a member's volume from the start, long before anything is prepared on it. */
export const templateAnnotation = `${group}/template`;

export type Progress = Rest | { do: 'discard'; failure?: Cause };

export async function advance(pool: Pool, template: Settings, name: string, cluster: Cluster): Promise<Progress> {
  for (let answer: Step | undefined; ;) {
    const observed = observe(pool, template, name, cluster);
    // It has just been claimed, and is no longer the pool's to touch.
    if (observed.volume && !observed.volume.metadata.labels?.[poolLabel]) return { do: 'wait' };
    const step = answer ?? decide(observed, new Date());
    if (step.do === 'wait') return step;
    if (step.do === 'remember' || (step.do === 'enter' && step.to === 'running')) return { do: 'wait' };
    // A pod that was merely deleted says nothing about the template.
    if (step.do === 'enter')
      return { do: 'discard', failure: step.to === 'failed' || step.memory?.retryAt ? step.cause : undefined };
    cluster.leadership.check();
    answer = await act(step, observed, cluster);
  }
}

function observe({ metadata }: Pool, template: Settings, name: string, { pods, volumes }: Cluster): Observed {
  const { namespace, uid } = metadata;
  const storage = { ...template.storage, whenDeleted: 'Delete' as const };
  const settings = { ...template, storage, maxRestarts: 0, ttl: undefined };
  const pin = memberPinOf(template);
  const volume = volumes.get({ namespace, name: volumeName(name) });
  const found = pods.get({ namespace, name });
  const pod = found && controllerOf(found)?.uid === uid ? found : undefined;
  return {
    owner: metadata,
    settings,
    workspace: {
      namespace,
      name,
      owner: ownerReference(pools, metadata),
      labels: { ...managedLabels, [poolLabel]: metadata.name, [memberLabel]: name },
      claimName: volumeName(name),
      folder: metadata.name,
      settings,
      pin,
      attempt: fingerprint([pin, name]),
    },
    volumeAnnotations: { [templateAnnotation]: pin },
    helpers: pods.labelled(namespace, helperLabel),
    phase: 'starting',
    since: new Date(volume?.metadata.creationTimestamp ?? metadata.creationTimestamp),
    memory: { podUid: pod?.metadata.uid },
    pod,
    volume,
  };
}
