/** Reads what a pod's status does not tell about a wait or a failure: Events, logs, and the sizes of variables. */
import type { CoreV1Event } from '@kubernetes/client-node';
import type { KubeClient } from '../../kube/client.ts';
import { events, type Metadata, type Pod } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { readRedactedTail } from '../logs.ts';
import { readReferencedVariables } from '../secrets.ts';
import { whyTooLarge } from '../size-limits.ts';
import type { Wait } from '../steps.ts';
import type { Workspace } from '../workspace.ts';
import type { FailureDetails } from './failure.ts';

/** What a workspace is waiting for, with what only Events can tell. */
export async function explainWait(client: KubeClient, { cause, eventsOf }: Wait): Promise<Cause | undefined> {
  const warning = eventsOf && (await lastWarning(client, eventsOf).catch(() => undefined));
  return cause && warning ? { ...cause, message: `${cause.message} ${warning.message}` } : (cause ?? warning);
}

/** Never rejects: a failure is reported even if its details cannot be read. */
export async function investigateFailure(
  client: KubeClient,
  workspace: Workspace,
  { pod, container }: { pod: Pod; container?: string },
): Promise<FailureDetails> {
  const [lastLines, variables] = await Promise.all([
    container ? readRedactedTail(client, workspace, pod, container).catch(() => '') : '',
    readReferencedVariables(client, workspace),
  ]);
  return { lastLines, oversizedVariable: whyTooLarge(variables) };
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
