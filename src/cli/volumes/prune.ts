import { createInterface } from 'node:readline/promises';
import { devContainers } from '../../api/devcontainer.ts';
import { pools } from '../../api/pool.ts';
import { projectConfigs } from '../../api/project-config.ts';
import { managedSelector } from '../../workspace/labels.ts';
import { UserError } from '../../errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { pods, volumes, type Kind, type Volume } from '../../kube/objects.ts';
import { hasCode } from '../../kube/transport.ts';
import { Exit } from '../exit.ts';
import { say } from '../output/terminal.ts';
import { findRetained, type VolumeUsers } from './inventory.ts';

/** Without a namespace, lists those of all namespaces. */
export async function retainedVolumes(client: KubeClient, namespace: string | undefined): Promise<Volume[]> {
  const { items } = await client.list(volumes, { namespace, labelSelector: managedSelector });
  return findRetained(items, await listVolumeUsers(client, namespace));
}

export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw new UserError('there is no terminal to ask on: add --yes to delete these volumes');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Exit('cancelled', 'nothing was deleted');
}

/**
 * Deletes a volume only if it is still retained and unchanged since it was listed, however long the user took to confirm.
 * The operator changes a volume before it starts a pod on it, so the deletion conflicts if a workspace has reused it.
 */
export async function prune(client: KubeClient, volume: Volume): Promise<void> {
  const { namespace, name } = volume.metadata;
  const isStillRetained = findRetained([volume], await listVolumeUsers(client, namespace)).length > 0;
  const isDeleted =
    isStillRetained &&
    (await client.delete(volumes, volume).then(
      () => true,
      (error) => (hasCode(error, 409) ? false : Promise.reject(error)),
    ));
  if (isDeleted) console.log(`${name} is deleted`);
  else say(`${name} is kept: it was used or changed after it was listed`);
}

async function listVolumeUsers(client: KubeClient, namespace: string | undefined): Promise<VolumeUsers> {
  const all = async <T>(kind: Kind<T>): Promise<T[]> => (await client.list(kind, { namespace })).items;
  return {
    devContainers: await all(devContainers),
    pods: await all(pods),
    pools: await all(pools),
    projects: await all(projectConfigs),
  };
}
