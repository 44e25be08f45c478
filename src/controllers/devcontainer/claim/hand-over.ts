/** What follows a claim: the member's pod becomes the claimant's, and gets its variables and its revision. */
import { posix } from 'node:path';
import { quote } from 'shlex';
import { containerName } from '../../../api/devcontainer.ts';
import { workspacesFolder } from '../../../definition/paths.ts';
import { fetchedName } from '../../../helper/protocol.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { exec } from '../../../kube/exec.ts';
import type { Pod } from '../../../kube/objects.ts';
import { podHashAnnotation } from '../../../workspace/labels.ts';
import { scripts } from '../../../workspace/scripts/assembled.ts';
import { readSecret } from '../../../workspace/secrets.ts';
import type { Settings } from '../../../workspace/settings.ts';
import type { Observed } from '../step.ts';
import { claimedAnnotation, memberLabel, poolLabel } from '../../../workspace/pool-member.ts';
import { claimOn } from './record.ts';

const handOver = [scripts.handOverMember, 'hand-over', scripts.customizeMember, scripts.checkOut];

export function adoptionOf({ workspace, volume, pooled }: Observed): { metadata: object } {
  const labels = { ...workspace.labels, [poolLabel]: null, [memberLabel]: null };
  // The hash is that of the spec as it was at the claim, so an edit since then replaces the pod as any edit does.
  const annotations = { [podHashAnnotation]: claimOn(volume)?.podHash ?? '', [claimedAnnotation]: pooled?.pool ?? '' };
  return { metadata: { labels, annotations, ownerReferences: [workspace.owner] } };
}

export function needsFitting({ pooled }: Observed, { metadata }: Pod): boolean {
  const wasMember = metadata.annotations?.[claimedAnnotation] !== undefined;
  return wasMember && Boolean(pooled?.own.env?.length || pooled?.own.git?.revision);
}

/** Credentials that are not shared stay out of the workspace, so a helper fetches for it. */
export function needsHelperToFetch({ pooled, settings: { git } }: Observed): boolean {
  return Boolean(pooled?.own.git?.revision && git?.secretRef && !git.shareCredentials);
}

/** Starts the fitting, or looks at how far it is. Resolves with nothing while it goes on. Safe to repeat. */
export async function fit(client: KubeClient, observed: Observed): Promise<{ commit?: string } | undefined> {
  const { pod, pooled } = observed;
  const { env = [], git } = pooled!.own;
  const source = needsHelperToFetch(observed) ? posix.join(workspacesFolder, fetchedName) : 'origin';
  // The values travel as input: a command's words end up in the API server's audit log.
  const input = `${(await exportsOf(client, pod!.metadata.namespace, env)).join('')}:\n`;
  const target = { ...pod!.metadata, container: containerName };
  const command = ['/bin/sh', '-c', ...handOver, git?.revision ?? '', source];
  const { exitCode, stdout } = await exec(client.config, target, command, AbortSignal.timeout(30_000), input);
  if (exitCode !== 0) throw new Error(`exit code ${exitCode}`);
  const [word, commit] = stdout.text.trim().split(' ');
  return word === 'done' ? { commit } : undefined;
}

function exportsOf(client: KubeClient, namespace: string, env: NonNullable<Settings['env']>): Promise<string[]> {
  return Promise.all(
    env.map(async ({ name, value = '', valueFrom }) => {
      const ref = valueFrom?.secretKeyRef;
      const text = ref ? (await readSecret(client, namespace, ref.name ?? ''))[ref.key] : value;
      if (text === undefined && !ref?.optional)
        throw new Error(`${name} needs the key ${ref?.key} of the Secret ${ref?.name}`);
      return text === undefined ? '' : `export ${name}=${quote(text)}\n`;
    }),
  );
}
