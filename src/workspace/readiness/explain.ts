import type { CoreV1Event } from '@kubernetes/client-node';
import type { KubeClient } from '../../kube/client.ts';
import { events, type Metadata } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import type { Rest } from '../../controllers/devcontainer/step.ts';

/** What a workspace is waiting for, with what only Events can tell. */
export async function explain(client: KubeClient, { waiting, askEventsOf }: Rest): Promise<Cause | undefined> {
  const warning = askEventsOf && (await lastWarning(client, askEventsOf).catch(() => undefined));
  return waiting && warning ? { ...waiting, message: `${waiting.message} ${warning.message}` } : (waiting ?? warning);
}

/** The newest warning about an object. A volume that cannot be provisioned or mounted says so nowhere else. */
async function lastWarning(client: KubeClient, { namespace, uid }: Metadata): Promise<Cause | undefined> {
  const { items } = await client.list(events, { namespace, fieldSelector: `involvedObject.uid=${uid},type=Warning` });
  const timeOf = (event: Pick<CoreV1Event, 'lastTimestamp' | 'eventTime'>): string =>
    String(event.lastTimestamp ?? event.eventTime);
  const last = items
    .filter(({ reason }) => reason !== 'FailedScheduling')
    .sort((a, b) => timeOf(a).localeCompare(timeOf(b)))
    .at(-1);
  return last && { reason: last.reason!, message: last.message! };
}
