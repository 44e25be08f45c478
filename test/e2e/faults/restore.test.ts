import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { devContainers } from '../../../src/api/devcontainer.ts';
import { watchers } from '../../../src/api/watcher.ts';
import { pods, volumes } from '../../../src/kube/objects.ts';
import { leases } from '../../../src/kube/leadership.ts';
import { started } from '../../support/invariants.ts';
import { berth, run } from '../../support/process.ts';
import { serve } from '../../support/target.ts';
import { until } from '../../support/wait.ts';
import { world } from '../../support/world.ts';

const folder = mkdtempSync(join(tmpdir(), 'berth-restore-'));
test.after.always(() => rmSync(folder, { recursive: true }));

/** As docs/operations.md describes them. */
const procedures = {
  sqlite: {
    backUp: (w, file) => berth(['backup', file, '--database-url', w.database.url]),
    restore: (w, file) => berth(['restore', file, '--database-url', w.database.url]),
  },
  postgresql: {
    backUp: (w, file) => run('pg_dump', ['--format=custom', `--file=${file}`, w.database.directUrl]),
    restore: async (w, file) => {
      await w.operator.stop();
      const result = await run('pg_restore', [
        '--clean',
        '--single-transaction',
        `--dbname=${w.database.directUrl}`,
        file,
      ]);
      await w.start();
      return result;
    },
  },
};

for (const [provider, { backUp, restore }] of Object.entries(procedures)) {
  test(`${provider}: a database restored from an older backup records a gap, keeps pods and verdicts, and reuses no epoch`, async (t) => {
    const w = await world(t, { provider });
    const answer = Promise.withResolvers();
    const target = await serve(t, (count) => [answer.promise, 200][count - 1]);
    await w.watcher('gate', { http: { url: target.url }, wait: { attemptTimeout: '1h' } });
    await until(() => target.requests.length);
    await w.running('box');
    t.like(await backUp(w, join(folder, provider)), { code: 0, stderr: '' });

    answer.resolve(503);
    const verdict = await w.verdict('gate');
    for (const state of ['paused', 'running', 'paused', 'running', 'paused']) await w.setState('box', state);
    const before = await w.setState('box', 'running');
    t.like(await restore(w, join(folder, provider)), { code: 0, stderr: '' });

    const history = await until(
      () => w.history('box'),
      ({ length }) => length > 3,
    );
    t.deepEqual(history.slice(0, 5), [...started, 'paused:HistoryGap', 'running:Resumed']);
    t.is((await w.get(pods, 'box')).metadata.uid, before.status.podUid);
    await until(async () => (await w.items('watchers/gate'))[0].phase === 'succeeded');
    t.deepEqual(await w.outcomes('gate'), ['abandoned', 'met']);
    t.deepEqual([await w.verdict('gate'), target.requests.length], [verdict, 2]);
    t.true((await w.get(leases, 'berth')).spec.leaseTransitions > 1);
  });
}

test('objects restored with new UIDs and no owners adopt their volume, with or without their status', async (t) => {
  const w = await world(t);
  const target = await serve(t, () => 200);
  await w.watcher('gate', { http: { url: target.url } });
  const verdict = await w.verdict('gate');
  const names = ['bare', 'with-status'];
  const originals = await Promise.all(names.map((name) => w.running(name, { storage: { whenDeleted: 'Delete' } })));
  await Promise.all(names.map((name) => w.sh(name, 'echo kept > file')));
  const volumeUids = (await w.list(volumes)).map(({ metadata }) => metadata.uid);
  await w.operator.stop();

  await w.delete(watchers, 'gate');
  await w.watcher('gate', { http: { url: target.url } });
  await w.patch(watchers, 'gate', { status: verdict }, '/status');
  for (const { metadata, spec } of originals) {
    await w.delete(devContainers, metadata.name, { propagationPolicy: 'Orphan' });
    await w.gone(devContainers, metadata.name);
    await w.create(devContainers, metadata.name, { spec });
  }
  await w.patch(devContainers, 'with-status', { status: originals[1].status }, '/status');
  await w.start();

  for (const { metadata, status } of originals) {
    await w.until(
      devContainers,
      metadata.name,
      (it) => it.status.phase === 'running' && it.status.podUid !== status.podUid,
    );
    t.is(await w.sh(metadata.name, 'cat file'), 'kept');
    t.deepEqual(await w.history(metadata.name), started);
    t.deepEqual(await w.history(metadata.name, metadata.uid), [...started, 'deleted:Deleted']);
  }
  t.deepEqual(
    (await w.list(volumes)).map(({ metadata }) => metadata.uid),
    volumeUids,
  );
  await w.until(watchers, 'gate', ({ status }) => status.phase === 'succeeded' && status.history !== verdict.history);
  t.is(target.requests.length, 2, "another object's verdict proves nothing");
});
