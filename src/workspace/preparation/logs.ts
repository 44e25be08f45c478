/** What the operator reads from pods' logs: a helper's answer, and the lines that explain a failure. */
import { imageConfig, findings, maxFindingsBytes, type Findings } from '../../helper/protocol.ts';
import type { KubeClient } from '../../kube/client.ts';
import { pathOf, pods, type Pod } from '../../kube/objects.ts';
import type { Cause } from '../../runtime/conditions.ts';
import { parseJson } from '../../text.ts';
import type { Workspace } from '../workspace.ts';
import { maxSecretCharacters, redactorFor } from '../secrets.ts';

export interface Log {
  pod: Pod;
  container: string;
}

/** A runtime stores a long line in pieces of 16 KiB, and `tailLines` counts those. */
const tailLines = 20;
const shownCharacters = 1200;
/** With room for the whole of a secret that ends in what is shown. */
const redactedCharacters = shownCharacters + maxSecretCharacters;

async function readTail(client: KubeClient, { pod, container }: Log): Promise<string> {
  const query = { container, tailLines, limitBytes: 4 * maxFindingsBytes };
  return (await (await client.open({ path: `${pathOf(pods, pod.metadata)}/log`, query })).text()).trimEnd();
}

/** Undefined if the pod gave no answer that this operator understands. */
export async function readFindings(
  client: KubeClient,
  pod: Pod,
  built?: { image: string; before: Findings },
): Promise<Findings | undefined> {
  const log = await readTail(client, { pod, container: pod.spec!.containers[0]!.name });
  const answer = log.slice(log.lastIndexOf('\n') + 1);
  if (!built) return parseJson(answer, findings);
  const config = parseJson(answer, imageConfig);
  const images = Object.entries(built.before.images).map(
    ([container, image]) => [container, image.name === built.image ? { name: image.name, config } : image] as const,
  );
  return config && { ...built.before, images: Object.fromEntries(images) };
}

/** Adds the last lines, without Secrets. If those cannot be read, neither are the lines shown. */
export async function withLastLines(client: KubeClient, workspace: Workspace, cause: Cause, log: Log): Promise<Cause> {
  const lines = await Promise.all([readTail(client, log), redactorFor(client, workspace)]).then(
    ([text, redact]) =>
      redact(text.replaceAll(/^berth: .*\n?/gm, '').slice(-redactedCharacters))
        .trimEnd()
        .slice(-shownCharacters),
    () => '',
  );
  const hint = `See kubectl logs ${log.pod.metadata.name} -c ${log.container}`;
  return { ...cause, message: lines ? `${cause.message} ${hint}, which ends:\n${lines}\n` : cause.message };
}
