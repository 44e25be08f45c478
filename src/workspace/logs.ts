/** What the operator reads from pods' logs: a helper's result, and the lines that explain a failure. */
import { maxFindingsBytes } from '../helper/protocol.ts';
import type { KubeClient } from '../kube/client.ts';
import { pathOf, pods, type Pod } from '../kube/objects.ts';
import { maxSecretCharacters, redactorFor } from './secrets.ts';
import type { Workspace } from './workspace.ts';

/** A runtime stores a long line in pieces of 16 KiB, and `tailLines` counts those. */
const tailLines = 20;
const shownCharacters = 1200;
/** With room for the whole of a secret that ends in what is shown. */
const redactedCharacters = shownCharacters + maxSecretCharacters;

async function readTail(client: KubeClient, pod: Pod, container: string): Promise<string> {
  const query = { container, tailLines, limitBytes: 4 * maxFindingsBytes };
  return (await (await client.open({ path: `${pathOf(pods, pod.metadata)}/log`, query })).text()).trimEnd();
}

/** A helper prints its result as the last line of its log. */
export async function readLastLine(client: KubeClient, helper: Pod): Promise<string> {
  const log = await readTail(client, helper, helper.spec!.containers[0]!.name);
  return log.slice(log.lastIndexOf('\n') + 1);
}

/** The end of a container's log, with Secrets masked. Rejects if the Secrets cannot be read. */
export async function readRedactedTail(
  client: KubeClient,
  workspace: Workspace,
  pod: Pod,
  container: string,
): Promise<string> {
  const [text, redact] = await Promise.all([readTail(client, pod, container), redactorFor(client, workspace)]);
  const withoutOwnLines = text.replaceAll(/^berth: .*\n?/gm, '');
  return redact(withoutOwnLines.slice(-redactedCharacters)).trimEnd().slice(-shownCharacters);
}
