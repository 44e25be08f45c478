import type { Command } from 'commander';
import type { ConnectionFlags, Target } from '../cluster/connection.ts';
import { connect } from '../cluster/connect.ts';
import { objectName, repeatable } from '../flags/parsers.ts';
import { clusterCommand } from '../flags/shared.ts';
import { forEachName } from '../output/errors.ts';

interface Flags extends ConnectionFlags {
  ignoreNotFound?: boolean;
}

export function deleteCommand(): Command {
  return clusterCommand('delete', 'delete workspaces; by default their volumes are kept', ['berth delete api'])
    .argument('<name...>', 'the DevContainers', repeatable(objectName))
    .option('--ignore-not-found', 'succeed if a workspace does not exist')
    .action(async (names: string[], flags: Flags) => {
      const connection = await connect(flags);
      await forEachName(names, (name) => remove({ ...connection, name }, flags));
    });
}

async function remove(target: Target, { ignoreNotFound }: Flags): Promise<void> {
  const { devContainers } = await import('../../api/devcontainer.ts');
  const { pathOf, volumes } = await import('../../kube/objects.ts');
  const { throwNotFound } = await import('../cluster/connection.ts');
  const { workspaceSelection } = await import('../workspace/logs.ts');
  const { whenDeletedOf } = await import('../../controllers/devcontainer/volume/retention.ts');
  const { client, name } = target;
  const object = await client.get(devContainers, target);
  if (!object) return ignoreNotFound ? undefined : throwNotFound(devContainers, target);
  // A user who may not list volumes may still delete a workspace.
  const volume = (await client.list(volumes, workspaceSelection(target)).catch(() => undefined))?.items[0];
  await client.json({ method: 'DELETE', path: pathOf(devContainers, target) });
  const aboutFiles =
    volume &&
    (whenDeletedOf(object.spec.storage?.whenDeleted, volume) === 'Delete'
      ? ', and its files with it'
      : `; its files stay in the volume ${volume.metadata.name}`);
  console.log(`${name} is deleted${aboutFiles ?? ''}`);
}
