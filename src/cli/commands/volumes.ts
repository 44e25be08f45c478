import { Command } from 'commander';
import type { ConnectionFlags } from '../cluster/connection.ts';
import { connect } from '../cluster/connect.ts';
import { duration } from '../flags/parsers.ts';
import { clusterCommand, outputOption, withExamples, type OutputFlags } from '../flags/shared.ts';
import { age, printList, type Columns } from '../output/table.ts';
import type { VolumeItem } from '../volumes/inventory.ts';

interface Flags extends ConnectionFlags, OutputFlags {
  allNamespaces?: boolean;
}

interface PruneFlags extends Flags {
  unusedFor: number;
  yes?: boolean;
  dryRun?: boolean;
}

export function volumesCommand(): Command {
  const pruning = new Command('prune')
    .description('delete retained volumes and their files, after confirmation')
    .requiredOption('--unused-for <duration>', 'delete only volumes that have been unused this long', duration)
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--dry-run', 'list the volumes, and delete nothing')
    // The flags of `volumes` already include any that came before it, and override those as in every other command.
    .configureHelp({ showGlobalOptions: true, visibleGlobalOptions: ({ parent }) => [...parent!.options] })
    .action((flags: PruneFlags, { parent }: Command) => pruneAll({ ...parent!.opts(), ...flags }));
  return clusterCommand('volumes', 'list the retained volumes of deleted workspaces', [
    'berth volumes -A',
    'berth volumes prune --unused-for 30d',
  ])
    .option('-A, --all-namespaces', 'include all namespaces')
    .addOption(outputOption())
    .addCommand(withExamples(pruning, ['berth volumes prune --unused-for 30d']))
    .action(list);
}

async function list(flags: Flags): Promise<void> {
  const [{ itemOf }, { retainedVolumes }] = await Promise.all([
    import('../volumes/inventory.ts'),
    import('../volumes/prune.ts'),
  ]);
  const { client, namespace } = await connect(flags);
  const volumes = await retainedVolumes(client, flags.allNamespaces ? undefined : namespace);
  await printList(volumes.map(itemOf), flags, 'no retained volumes', columnsFor(flags));
}

async function pruneAll(flags: PruneFlags): Promise<void> {
  const [{ isUnusedFor, itemOf }, { confirm, prune, retainedVolumes }] = await Promise.all([
    import('../volumes/inventory.ts'),
    import('../volumes/prune.ts'),
  ]);
  const { client, namespace } = await connect(flags);
  const all = await retainedVolumes(client, flags.allNamespaces ? undefined : namespace);
  const volumes = all.filter((volume) => isUnusedFor(volume, flags.unusedFor, new Date()));
  await printList(volumes.map(itemOf), flags, 'no volume has been unused for that long', columnsFor(flags));
  if (volumes.length === 0 || flags.dryRun) return;
  if (!flags.yes)
    await confirm(
      `Delete ${volumes.length === 1 ? 'this volume' : `these ${volumes.length} volumes`}? The files cannot be recovered.`,
    );
  for (const volume of volumes) await prune(client, volume);
}

function columnsFor({ allNamespaces = false }: Flags): Columns<VolumeItem> {
  return {
    NAMESPACE: allNamespaces && (({ namespace }) => namespace),
    NAME: ({ name }) => name,
    WORKSPACE: ({ devContainer }) => devContainer,
    SIZE: ({ size }) => size,
    'LAST USE': ({ unusedSince }) => (unusedSince ? `${age(unusedSince)} ago` : 'unknown'),
    REPOSITORY: ({ repository }) => repository,
  };
}
