import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { devContainers } from '../../../src/api/devcontainer.ts';
import { watchers } from '../../../src/api/watcher.ts';
import { condition, started } from '../../support/invariants.ts';
import { serve } from '../../support/target.ts';
import { world } from '../../support/world.ts';

test('while the database’s disk is full, also at start-up, workspaces run and Watchers send nothing; then history catches up', async (t) => {
  const w = await world(t, { start: false });
  const disk = dirname(w.database.path);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', disk]);
  const { drop } = w.database;
  w.database.drop = () => (execFileSync('umount', [disk]), drop());
  const fill = () => t.throws(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(2 ** 21)), { code: 'ENOSPC' });
  const target = await serve(t, () => 200);

  await w.start();
  fill();
  t.like(condition(await w.running('box'), 'Recorded'), { status: 'False' });
  t.regex((await w.operator.logged('database is unavailable')).error, /full/);
  await w.watcher('gate', { http: { url: target.url } });
  await w.until(watchers, 'gate', (it) => condition(it, 'Recorded')?.status === 'False');
  await w.operator.stop('SIGKILL');
  fill();
  await w.start();
  await w.setState('box', 'paused');
  t.is(target.requests.length, 0, 'no probe is sent without its row');

  rmSync(join(disk, 'filler'));
  await w.until(devContainers, 'box', (it) => !condition(it, 'Recorded'));
  t.deepEqual(await w.history('box'), [...started, 'paused:PauseRequested']);
  t.is((await w.verdict('gate')).phase, 'succeeded');
  t.is(target.requests.length, 1);
  t.deepEqual(await w.database.query('PRAGMA integrity_check'), [{ integrity_check: 'ok' }]);
});
