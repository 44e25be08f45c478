/** Writes a small database on each provider with this version's operator, as a fixture that later versions must open. */
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { watchers } from '../../src/api/watcher.ts';
import { version } from '../../src/version.ts';
import { providers } from '../support/databases.ts';
import { readEverything } from '../support/fixtures.ts';
import { berth, run } from '../support/process.ts';
import { proxiedWorld } from '../support/proxied-world.ts';
import { until } from '../support/wait.ts';
import { Witness } from './evidence/witness.ts';
import { scoped } from './harness.ts';
import { scenarios } from './sweep/scenario.ts';

const folder = `test/store/fixtures/${version}`;
const dump = ['--no-owner', '--no-comments', '--restrict-key=berth'];
const savers = {
  sqlite: ({ url }) => berth(['backup', `${folder}/sqlite.db`, '--database-url', url]),
  postgresql: ({ directUrl }) => run('pg_dump', [...dump, `--file=${folder}/postgresql.sql`, directUrl]),
};

assert.ok(!existsSync(folder), `${folder} exists. Delete it first, but only if ${version} has not been released.`);
mkdirSync(folder, { recursive: true });
for (const provider of providers) {
  await scoped(async (t) => {
    const w = await proxiedWorld(t, { provider, simulated: true });
    const witness = await Witness.start(t, w, w.kubelet);
    for (const scenario of Object.values(scenarios)) await scenario(w, witness);
    const evidence = { runId: 'nightly', excerpt: true, artifacts: [{ name: 'report', uri: 's3://reports/1' }] };
    const spec = { http: { url: witness.url('waits') }, observe: { status: 'status' }, wait: { interval: '1h' } };
    await w.watcher('waits', { ...spec, evidence });
    await w.until(watchers, 'waits', ({ status }) => status.lastAttempt);
    await until(async () => (await w.items('watchers/dropped')).at(-1).reason === 'Deleted');
    await w.operator.stop();

    const { code, stderr } = await savers[provider](w.database);
    assert.equal(code, 0, stderr);
    writeFileSync(`${folder}/${provider}.json`, `${JSON.stringify(await readEverything(w.database), null, 1)}\n`);
  });
}
console.log(`Wrote ${folder}`);
process.exit();
