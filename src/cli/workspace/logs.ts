/** The logs of a workspace's pods: those that clone and build, and its own. */
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { containerName } from '../../api/devcontainer.ts';
import { nameLabel } from '../../workspace/labels.ts';
import { helperLabel } from '../../workspace/preparation/helper-pods.ts';
import { UserError } from '../../errors.ts';
import type { Selection } from '../../kube/client.ts';
import { pathOf, pods, type Pod } from '../../kube/objects.ts';
import type { Request } from '../../kube/transport.ts';
import type { Target } from '../cluster/connection.ts';
import { follow } from '../cluster/follow.ts';
import { quote } from '../output/terminal.ts';
import { longestTimerMs } from '../../timers.ts';

/** The log of the furthest step that the latest start has come to. */
export async function openLatestLog(
  target: Target,
  query: Request['query'] & { container?: string },
): Promise<Readable> {
  const { items } = await target.client.list(pods, belongingTo(target));
  const stepOf = ({ metadata }: Pod): number => ['prepare', 'build', undefined].indexOf(metadata.labels?.[helperLabel]);
  const pod = items
    .filter((it) => begun(it).length > 0)
    .sort((a, b) => stepOf(a) - stepOf(b))
    .at(-1);
  if (!pod)
    throw new UserError(`${target.name} has no pod with a log now: "berth history ${target.name}" tells what happened`);
  return openLog(target, pod, { ...query, container: query.container ?? begun(pod).at(-1) });
}

/** Shows the lines of each pod of a start until `signal` ends it. Without the right to read them, it shows none. */
export async function showLogs(target: Target, signal: AbortSignal): Promise<void> {
  const shown = new Set<string>();
  async function show(pod: Pod, container: string): Promise<void> {
    const input = await openLog(target, pod, { container, follow: true }, signal);
    for await (const line of createInterface({ input })) {
      // A helper's last line is its answer to the operator.
      if (!(pod.metadata.labels?.[helperLabel] && line.startsWith('{"'))) quote(line.replace(/^berth: /, ''));
    }
  }
  let earlier: string[] | undefined;
  try {
    for await (const all of follow(target.client, pods, belongingTo(target), signal)) {
      earlier ??= all
        .filter(({ metadata, status }) => metadata.deletionTimestamp ?? status?.phase === 'Failed')
        .map(({ metadata }) => metadata.uid);
      for (const pod of all.filter(({ metadata }) => !earlier!.includes(metadata.uid))) {
        for (const container of begun(pod)) {
          const key = `${pod.metadata.uid}/${container}`;
          if (!shown.has(key)) show(pod, container).catch(() => {});
          shown.add(key);
        }
      }
    }
  } catch {
    // The status tells the outcome either way.
  }
}

export function belongingTo({ namespace, name }: Target): Selection {
  return { namespace, labelSelector: `${nameLabel}=${name}` };
}

/** The containers that have a log, in the order in which they run. A workspace's services are left out. */
function begun({ metadata, status }: Pod): string[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])]
    .filter(
      ({ name, state }) =>
        (state?.running ?? state?.terminated) && (metadata.labels?.[helperLabel] || name === containerName),
    )
    .map(({ name }) => name);
}

function openLog({ client }: Target, pod: Pod, query: Request['query'], signal?: AbortSignal): Promise<Readable> {
  return client.open({ path: `${pathOf(pods, pod.metadata)}/log`, query, timeoutMs: longestTimerMs, signal });
}
