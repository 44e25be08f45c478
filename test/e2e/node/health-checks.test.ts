import { execFileSync } from 'node:child_process';
import test from 'ava';
import { devContainers } from '../../../src/api/devcontainer.ts';
import { pods } from '../../../src/kube/objects.ts';
import { chartRoles } from '../../support/chart-roles.ts';
import { until } from '../../support/wait.ts';
import { start } from '../../support/workspaces.ts';
import { image, sharedWorld } from '../../support/world.ts';

const w = sharedWorld(test, { login: chartRoles });
const http = { port: 8000, path: '/ok' };
const patient = { interval: '200ms', timeout: '1m', failureThreshold: 10_000 };
const setHealth = (name, health) => w.patch(devContainers, name, { spec: { health } });
const failsWith = (name, message) =>
  w.until(devContainers, name, ({ status }) => status.phase === 'degraded' && message.test(status.message));

test('http and tcp checks follow the server, and an edit of health replaces no pod', async (t) => {
  await w.devContainer('web', { health: { http, ...patient } });
  const { status } = await failsWith('web', /nothing listens on port 8000/);
  await w.sh('web', 'touch ok; httpd -p 8000');
  await w.phase('web', 'running');
  await w.sh('web', 'rm ok');
  await failsWith('web', /HTTP 404/);
  await setHealth('web', { http: null, tcp: { port: 8000 } });
  t.is((await w.phase('web', 'running')).status.podUid, status.podUid);
  await w.setState('web', 'stopped');
});

test('a workspace whose server answers nothing but its health checks is idle', async (t) => {
  const config = { image, postStartCommand: 'touch ok; httpd -f -vv -p 8000 2>requests &' };
  await w.running('unused', { config, health: { http, ...patient }, idleTimeout: '2s' });
  t.is((await w.phase('unused', 'stopped')).status.reason, 'Idle');
});

test('a pod that the operator cannot reach is restarted only once its server has really failed', async (t) => {
  const { status } = await w.running('cut-off');
  await w.sh('cut-off', 'touch ok; httpd -f -vv -p 8000 >/dev/null 2>requests &');
  await w.sh('cut-off', 'until wget -q -O /dev/null localhost:8000/ok; do sleep 0.05; done');
  // This is the throwaway cluster's own network namespace, which the operator shares.
  const { podIP } = (await w.get(pods, 'cut-off')).status;
  execFileSync('ip', ['route', 'add', 'unreachable', podIP]);
  t.teardown(() => execFileSync('ip', ['route', 'delete', 'unreachable', podIP]));
  await t.throwsAsync(fetch(`http://${podIP}:8000/ok`));

  await setHealth('cut-off', { http, ...patient, failureThreshold: 1 });
  await until(async () => Number(await w.sh('cut-off', 'grep -c response:200 requests')) > 4);
  t.deepEqual((await w.history('cut-off')).slice(2), ['running:PodReady']);

  await w.sh('cut-off', 'rm ok');
  await w.until(devContainers, 'cut-off', (it) => it.status.restarts > 0 && it.status.podUid !== status.podUid);
  t.deepEqual((await w.history('cut-off')).slice(3, 5), ['degraded:HealthCheckFailed', 'starting:HealthCheckFailed']);
  await w.setState('cut-off', 'stopped');
});

test('in an image without bash or nc, an http check still tells a healthy server from a failing and a hung one', async (t) => {
  const onCreateCommand = 'rm /usr/bin/bash; touch ok; busybox httpd -f -p 8000 & echo $! > server';
  const config = { image: process.env.BERTH_HELPER_IMAGE, remoteUser: 'root', userEnvProbe: 'none', onCreateCommand };
  await start(w, 'plain', { config });
  t.is(await w.sh('plain', 'command -v bash nc || rm ok'), '');
  await setHealth('plain', { http, ...patient });
  await failsWith('plain', /HTTP 404/);
  await w.sh('plain', 'touch ok');
  await w.phase('plain', 'running');

  await w.sh('plain', 'kill -STOP $(cat server)');
  await setHealth('plain', { timeout: '500ms' });
  await failsWith('plain', /no answer within 500 ms/);
  await w.setState('plain', 'stopped');
});
