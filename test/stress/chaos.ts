/**
 * Three replicas on PostgreSQL serve a fleet under constant edits, while leaders are killed and frozen, and the
 * database and the API server restart. The seed chooses the edits and faults; their interleaving is the machine's.
 */
import { writeFileSync } from 'node:fs';
import { rewritten } from '../support/preload.ts';
import { proxiedWorld } from '../support/proxied-world.ts';
import { until } from '../support/wait.ts';
import { Users } from './chaos/edits.ts';
import { Faults } from './chaos/faults.ts';
import { check, readTables, unsettled } from './evidence/check.ts';
import { Witness } from './evidence/witness.ts';
import { chance, flags, scoped } from './harness.ts';

/** Bugs that `--plant` puts into the replicas, to show that the checker notices. */
const bugs = {
  // A successor makes the attempt in flight again, instead of counting it.
  'repeat-probe': ['WHERE uid = r.uid AND run = r.run)', 'WHERE uid = r.uid AND run = r.run AND outcome IS NOT NULL)'],
  // A successor ignores the transitions that wait in a status.
  'drop-transitions': [
    'entry.transitions = status.transitions',
    'entry.transitions = status.transitions.filter((it) => it.seq)',
  ],
  // A successor ignores the earlier runs that wait in a Watcher's status.
  'drop-runs': ['status.unrecordedRuns ?? []', '[]'],
  // HTTP 503 counts as an expected status.
  'false-success': ['status >= 200 && status < 300', 'status >= 200'],
  // A volume goes with its DevContainer, unless the spec says otherwise.
  'own-volumes': ["whenDeleted: 'Retain', ...", "whenDeleted: 'Delete', ..."],
};

const options = flags({
  seed: 1,
  devcontainers: 200,
  watchers: 1000,
  faults: 100,
  'edits-per-second': 8,
  'longest-wait': 60,
  plant: '',
  dump: '',
});
const planted = (options.plant.match(/[^,]+/g) ?? []).map((name) => {
  if (!bugs[name]) throw new Error(`--plant takes some of ${Object.keys(bugs).join()}`);
  return bugs[name];
});

async function chaos(t) {
  const env = planted.length > 0 ? rewritten(...planted) : {};
  const w = await proxiedWorld(t, { provider: 'postgresql', simulated: true, startMs: 200, start: false, env });
  const { kubelet } = w;
  const witness = await Witness.start(t, w, kubelet);
  const faults = new Faults(w, chance(`faults ${options.seed}`));
  t.teardown(() => faults.end());
  const users = new Users(w, witness, kubelet, chance(`edits ${options.seed}`), options);
  await faults.leader();
  await users.createAll();

  const editing = setInterval(() => users.edit(), 1000 / options['edits-per-second']);
  // Ends the faults early, and still checks.
  process.once('SIGUSR2', () => (options.faults = 0));
  for (let round = 1; round <= options.faults; round++) {
    await faults.inject(round);
    console.log(`fault ${round} of ${options.faults}, after ${users.edits} edits`);
  }
  clearInterval(editing);
  await users.done();

  const patiently = (read, timeoutMs) =>
    until(read, ({ length }) => length === 0, { timeoutMs, everyMs: 500 }).catch(read);
  const late = await patiently(() => unsettled(w), planted.length > 0 ? 30_000 : 300_000);
  // What is deleted shows no status, so it may take a moment longer.
  await patiently(async () => (await check(w, witness, kubelet)).violations, planted.length > 0 ? 0 : 60_000);
  const { violations, figures } = await check(w, witness, kubelet);
  const lines = w.operators.flatMap((it, replica) => it.lines.map((line) => ({ replica, ...line })));
  const leaderships = lines.filter(({ msg }) => msg === 'leading').length;
  const seconds = Math.round(process.uptime());
  console.log(JSON.stringify({ ...options, seconds, edits: users.edits, ...faults.counts, leaderships, ...figures }));
  const all = [...violations, ...late.map((it) => `unsettled: ${it}`), ...faults.crashes];
  if (options.dump) writeFileSync(options.dump, JSON.stringify({ lines, ...(await readTables(w)) }));
  console.log(all.join('\n') || 'No violations.');
  return all.length;
}

process.exit((await scoped(chaos)) > 0 ? 1 : 0);
