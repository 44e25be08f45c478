/** Faults of the control plane itself. Each test starts its own, so that the shared cluster is not disturbed. */
import test from 'ava';
import { run } from '../../support/process.ts';

const stress = (...args) => run('scripts/stress.sh', args);
const small = ['--devcontainers', '12', '--watchers', '30', '--longest-wait', '10'];

test('the operator recovers from a restart of the API server, and from a restore of etcd that leaves the database ahead', async (t) => {
  t.timeout(10 * 60_000);
  const { code, stdout, stderr } = await stress('control-plane');
  t.is(code, 0, stdout + stderr);
  t.regex(stdout, /restart of the API server\n.*restore of etcd/);
});

test("the chaos run's checker finds planted bugs", async (t) => {
  t.timeout(10 * 60_000);
  const { code, stdout, stderr } = await stress(
    'chaos',
    ...small,
    '--faults',
    '2',
    '--plant',
    'false-success,own-volumes',
  );
  t.is(code, 1, stdout + stderr);
  t.regex(stdout, /^false success: /m, stderr);
  t.regex(stdout, /^volume lost: /m);
});
