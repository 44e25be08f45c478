/** Says why a pod is slow to come or go. An ordinary wait gets no remark, and so costs no status write. Pure. */
import type { Pod } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { settingUp } from './pod-state.ts';
import { nextLook, type Observed, type Rest } from '../../controllers/devcontainer/step.ts';

/** A new pod is unschedulable for a moment while its volume is provisioned. Creation times are whole seconds. */
const ordinaryStartMs = 3000;
const ordinaryRemovalMs = 10_000;

export function waitForPod({ volume }: Observed, pod: Pod, cause: Cause | undefined, now: Date): Rest {
  if (cause && !['Unschedulable', settingUp].includes(cause.reason)) return { do: 'wait', waiting: cause };
  const created = new Date(pod.metadata.creationTimestamp);
  const slowAt = new Date(created.getTime() + ordinaryStartMs);
  if (now < slowAt) return { do: 'wait', until: slowAt };

  const until = nextLook(created, now);
  // A volume that waits for its first consumer is pending too, while the real cause is that no node fits.
  if (volume && volume.status?.phase !== 'Bound' && (!cause || /unbound|binding/i.test(cause.message))) {
    const message = `The volume ${volume.metadata.name} has not been provisioned.`;
    return { do: 'wait', waiting: { reason: 'VolumePending', message }, askEventsOf: volume.metadata, until };
  }
  return cause ? { do: 'wait', waiting: cause } : { do: 'wait', askEventsOf: pod.metadata, until };
}

export function waitForRemoval({ metadata, spec }: Pod, now: Date): Rest {
  // The deletion timestamp is when the grace period ends.
  const stuckAt = new Date(Date.parse(metadata.deletionTimestamp!) + ordinaryRemovalMs);
  if (now < stuckAt) return { do: 'wait', until: stuckAt };
  const message =
    `The pod ${metadata.name} has not gone away. Its node ${spec?.nodeName} may be lost with the volume attached, ` +
    'so Berth does not force it. Bring the node back, or delete the node once it is off.';
  return { do: 'wait', waiting: { reason: 'PodStuckTerminating', message } };
}
