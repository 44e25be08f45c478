import test from 'ava';
import { scriptCommand } from '../../../src/kube/script-command.ts';
import { scripts } from '../../../src/workspace/scripts/assembled.ts';
import { Container, shells } from '../../support/container.ts';
import { until } from '../../support/wait.ts';

const podIp = '192.0.2.1';
const get = (port, path) => ['http', podIp, port, `GET ${path} HTTP/1.1\r\nHost: pod\r\nConnection: close\r\n\r\n`];

async function check(container, words, seconds = 60) {
  const [started, answer] = (
    await container.exec(scriptCommand(scripts.health, [seconds, ...words].map(String)))
  ).stdout.split('\n');
  return started === 'started' ? answer : undefined;
}

async function serve(container, address) {
  const pid = await container.background(`touch /tmp/ok; exec /opt/busybox httpd -f -p ${address} -h /tmp`);
  const port = address.split(':').at(-1);
  await until(async () => (await check(container, ['tcp', podIp, port])) === 'connected');
  return pid;
}

const leavesNothing = (container, count) =>
  until(async () => (await container.sh('set -- /proc/[0-9]*; echo $#')) === String(count + 3));

for (const shell of shells) {
  test(`${shell}: exec reports the exit code, also of a missing program, and takes its words as text`, async (t) => {
    const container = await Container.running(t, shell);
    t.is(await check(container, ['exec', 'sh', '-c', 'echo "exit 0"; exit 7']), 'exit 7');
    t.is(await check(container, ['exec', 'no-such-program']), 'exit 127');
    t.is(await check(container, ['exec', 'test', '$(id) *', '=', '$(id) *']), 'exit 0');
    await leavesNothing(container, 0);
  });

  test(`${shell}: a search of the process list does not find the check itself`, async (t) => {
    const container = await Container.running(t, shell);
    // Like `pgrep -f`, this reads every command line but its own.
    const search = 'for p in /proc/[0-9]*; do [ $p = /proc/$$ ] || ! grep -qs "$0" $p/cmdline || exit 0; done; exit 1';
    t.is(await check(container, ['exec', 'sh', '-c', search, '987654']), 'exit 1');
    await container.background('exec sleep 987654');
    await until(async () => (await check(container, ['exec', 'sh', '-c', search, '987654'])) === 'exit 0');
  });

  test(`${shell}: neither a damaged measurement of use nor a sleep that fails makes a check fail`, async (t) => {
    const container = await Container.running(t, shell);
    await serve(container, '8000');
    await container.sh(`printf 'a) b) c) d) e)\\n\\n\\n' >/run/berth/usage`);
    t.regex((await container.script('meteredHealth', [60, 'exec', 'true'])).stdout, /^started\nexit 0\n/);
    t.is(await check(container, get(8000, '/ok'), 'not-a-number'), 'status 200');
  });

  test(`${shell}: a command that outlasts the timeout is killed with its children`, async (t) => {
    const container = await Container.running(t, shell);
    t.is(await check(container, ['exec', 'sh', '-c', 'trap "" TERM; sleep 1000 & sleep 1000'], 0.2), 'timeout');
    await leavesNothing(container, 0);
  });

  test(`${shell}: http and tcp tell a healthy server from a failing, a hung and an absent one`, async (t) => {
    const container = await Container.running(t, shell);
    t.is(await check(container, get(8000, '/ok')), 'closed');
    t.is(await check(container, ['tcp', podIp, 8000]), 'closed');
    const server = await serve(container, '8000');
    t.is(await check(container, get(8000, '/ok')), 'status 200');
    t.is(await check(container, get(8000, '/$(id)')), 'status 404');

    await container.sh(`kill -STOP ${server}`);
    t.is(await check(container, get(8000, '/ok'), 0.2), 'timeout');
    // The kernel accepts connections for a stopped server until its backlog is full.
    await until(async () => (await check(container, ['tcp', podIp, 8000], 0.1)) === 'timeout', Boolean, { everyMs: 0 });
    await leavesNothing(container, 1);
  });

  test(`${shell}: a server on localhost alone is found, and one that speaks no HTTP fails`, async (t) => {
    const container = await Container.running(t, shell);
    await serve(container, '127.0.0.1:8001');
    t.is(await check(container, get(8001, '/ok')), 'status 200');
    await container.background('exec /opt/busybox nc -ll -p 8002 -e /opt/busybox echo hello');
    await until(async () => (await check(container, ['tcp', podIp, 8002])) === 'connected');
    t.is(await check(container, get(8002, '/')), 'no-response');
  });
}

test('without bash and nc, the socket table answers, and an http check asks for port forwarding', async (t) => {
  const setUp =
    'mkdir /tools; for it in sh sleep id cp ls rm mv ln mkdir stat chmod setsid touch; do ln -s /bin/$it /tools; done';
  const container = await Container.running(t, 'dash', { setUp, env: { PATH: '/tools:/usr/sbin' } });
  t.is(await check(container, ['tcp', podIp, 8000]), 'closed');
  t.is(await check(container, get(8000, '/ok')), 'closed');
  const server = await serve(container, '8000');
  t.is(await check(container, get(8000, '/ok')), 'no-client');

  t.is(await check(container, ['unanswered', podIp, 8000]), 'unknown');
  await container.sh(`kill -STOP ${server}`);
  await container.background('sleep 1000 | /opt/busybox nc 127.0.0.1 8000');
  await until(async () => (await check(container, ['unanswered', podIp, 8000])) === 'timeout');
});
