import { rerunAnnotation, watchers } from '../../api/watcher.ts';
import { UserError } from '../../errors.ts';
import { pathOf } from '../../kube/objects.ts';
import { getExisting, type Connection, type ConnectionFlags, type Target } from '../cluster/connection.ts';
import { say } from '../output/terminal.ts';
import { checkOptionList } from './check-options.ts';
import { describedWatcher, type WatcherFlags } from './describe.ts';

/** Finds or creates the Watcher to wait for. If the flags describe one, a new run starts: no old verdict is reused. */
export async function startRun(
  connection: Connection,
  requestedName: string | undefined,
  command: string[],
  flags: WatcherFlags & ConnectionFlags,
): Promise<Target> {
  const { client } = connection;
  const described = await describedWatcher(client, command, flags);
  const name = requestedName ?? described?.metadata?.name;
  const namespace = described?.metadata?.namespace ?? connection.namespace;
  if (namespace !== (flags.namespace ?? namespace))
    throw new UserError(`the manifest is for the namespace ${namespace}, not ${flags.namespace}`);
  const target = { client, namespace, name: name! };

  if (!described) {
    if (!name) throw new UserError(`name a Watcher, or describe one with ${checkOptionList}`);
    const watcher = await getExisting(watchers, target);
    if (flags.rerun) await rerun(target, watcher.metadata.annotations, []);
    return target;
  }
  const existing = name ? await client.get(watchers, target) : undefined;
  if (existing) {
    await rerun(target, existing.metadata.annotations, [{ op: 'replace', path: '/spec', value: described.spec }]);
    return target;
  }
  const metadata = { ...(!name && { generateName: 'wait-' }), ...described.metadata, name };
  const created = await client.create(watchers, namespace, { metadata, spec: described.spec });
  say(`created the Watcher ${created.metadata.name}`);
  return { ...target, name: created.metadata.name };
}

/** One JSON patch, so that the spec is replaced whole, only one run starts, and a status write cannot conflict. */
async function rerun(target: Target, annotations: object | undefined, changes: object[]): Promise<void> {
  const value = new Date().toISOString();
  const annotate = annotations
    ? { op: 'add', path: `/metadata/annotations/${rerunAnnotation.replace('/', '~1')}`, value }
    : { op: 'add', path: '/metadata/annotations', value: { [rerunAnnotation]: value } };
  await target.client.json({
    method: 'PATCH',
    path: pathOf(watchers, target),
    query: { fieldValidation: 'Strict' },
    contentType: 'application/json-patch+json',
    body: [annotate, ...changes],
  });
}
