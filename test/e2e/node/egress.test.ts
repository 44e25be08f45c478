import { createSocket } from 'node:dgram';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import test from 'ava';
import { watchers } from '../../../src/api/watcher.ts';
import { endpointSlices, pods, services } from '../../../src/kube/objects.ts';
import { parseCidr } from '../../../src/egress/address.ts';
import { ClusterLookup } from '../../../src/egress/cluster-lookup.ts';
import { Forbidden, Guard, Unreachable } from '../../../src/egress/guard.ts';
import { guardedRequest } from '../../../src/egress/request.ts';
import { serve } from '../../support/target.ts';
import { client, image, sharedWorld, world } from '../../support/world.ts';

const w = sharedWorld(test);
const node = process.env.BERTH_TEST_HOST;

async function webServer(where, name, service = {}) {
  const command = ['sh', '-c', 'echo hi > /tmp/index.html; exec httpd -f -p 8000 -h /tmp'];
  const spec = {
    terminationGracePeriodSeconds: 0,
    hostname: name,
    subdomain: name,
    containers: [{ name: 'web', image, command }],
  };
  await where.create(pods, name, { metadata: { labels: { app: name } }, spec });
  const created = await where.create(services, name, {
    spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 8000 }], ...service },
  });
  return {
    clusterIp: created.spec.clusterIP,
    podIp: (await where.until(pods, name, ({ status }) => status.podIP)).status.podIP,
  };
}

let count = 0;
async function reasonFor(url) {
  const name = `reach-${count++}`;
  await w.watcher(name, { http: { url } });
  return (await w.verdict(name)).reason;
}

test("the namespace's Services and pods can be reached, by every name that a pod could use", async (t) => {
  const [{ clusterIp, podIp }] = await Promise.all([webServer(w, 'web'), webServer(w, 'set', { clusterIP: 'None' })]);
  await w.create(services, 'alias', {
    spec: { type: 'ExternalName', externalName: `web.${w.namespace}.svc.cluster.local` },
  });
  const hosts = [
    'web',
    `web.${w.namespace}`,
    `web.${w.namespace}.svc`,
    `WEB.${w.namespace}.svc.cluster.local.`,
    'alias',
    clusterIp,
  ];
  for (const host of [...hosts, `${podIp}:8000`, 'set:8000', 'set.set:8000'])
    t.is(await reasonFor(`http://${host}/`), 'Verified', host);
});

test('a Service that is not there, or not ready, is waited for', async (t) => {
  await w.create(services, 'empty', { spec: { selector: { app: 'none' }, ports: [{ port: 80 }] } });
  await w.create(services, 'circle', { spec: { type: 'ExternalName', externalName: 'circle' } });
  const cases = {
    absent: /does not exist/,
    empty: /has no ready endpoint/,
    'empty:81': /has no port 81/,
    circle: /form a loop/,
  };
  for (const [host, summary] of Object.entries(cases)) {
    const name = host.replace(':', '-');
    await w.watcher(name, { http: { url: `http://${host}/` }, wait: { interval: '1h' } });
    const { status } = await w.until(watchers, name, (it) => it.status.lastAttempt);
    t.like(status, { phase: 'waiting', lastAttempt: { outcome: 'notYet' } });
    t.regex(status.lastAttempt.summary, summary);
  }
});

test('another namespace is forbidden until its Service opts in', async (t) => {
  const other = await world(t, { start: false });
  const { clusterIp, podIp } = await webServer(other, 'shop');
  const host = `shop.${other.namespace}.svc`;
  await w.create(services, 'side-door', { spec: { type: 'ExternalName', externalName: host } });
  await other.annotate(services, 'shop', { 'berth.dev/allow-watchers-from': `not-${w.namespace}` });
  for (const it of [host, clusterIp, `${podIp}:8000`, 'side-door'])
    t.is(await reasonFor(`http://${it}/`), 'TargetForbidden', it);
  await other.annotate(services, 'shop', { 'berth.dev/allow-watchers-from': `ci, ${w.namespace}` });
  t.is(await reasonFor(`http://${host}/`), 'Verified');
  t.is(await reasonFor(`http://${podIp}:8000/`), 'TargetForbidden');
});

test('a namespace cannot reach the node through a Service or pod of its own', async (t) => {
  const { port, requests } = await serve(t, () => 200, { host: node });
  const spec = {
    hostNetwork: true,
    terminationGracePeriodSeconds: 0,
    containers: [{ name: 'a', image, command: ['sleep', '1000'] }],
  };
  await w.create(pods, 'on-host', { metadata: { labels: { app: 'on-host' } }, spec });
  await w.create(services, 'on-host', { spec: { selector: { app: 'on-host' }, ports: [{ port }] } });
  await w.create(services, 'by-hand', { spec: { ports: [{ port }] } });
  const labels = { 'kubernetes.io/service-name': 'by-hand' };
  await w.create(endpointSlices, 'by-hand', {
    metadata: { labels },
    addressType: 'IPv4',
    ports: [{ port }],
    endpoints: [{ addresses: [node] }],
  });
  await w.create(services, 'renamed', { spec: { type: 'ExternalName', externalName: node } });
  for (const host of ['on-host', 'by-hand', 'renamed', node, `[::ffff:${node}]`]) {
    t.is(await reasonFor(`http://${host}:${port}/`), 'TargetForbidden', host);
  }
  t.is(requests.length, 0);
});

/** A DNS server that answers each question for an IPv4 address with the next list of addresses. */
async function nameServer(t, answers) {
  const socket = createSocket('udp4').on('message', (query, { port, address }) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const addresses = question.at(-3) === 1 ? (answers.length > 1 ? answers.shift() : answers[0]) : [];
    const records = addresses.flatMap((it) => [192, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...it.split('.').map(Number)]);
    socket.send(
      Buffer.from([query[0], query[1], 129, 128, 0, 1, 0, addresses.length, 0, 0, 0, 0, ...question, ...records]),
      port,
      address,
    );
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  t.teardown(() => socket.close());
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${socket.address().port}`]);
  return resolver;
}

test('a name is resolved once, every address is checked, and the checked one is dialled', async (t) => {
  const allowed = await serve(t, () => 'allowed');
  const hidden = await serve(t, () => 'hidden', { host: '127.0.0.2', port: allowed.port });
  async function ask(...answers) {
    const guard = new Guard({
      lookup: new ClusterLookup(client),
      resolver: await nameServer(t, answers),
      allow: [parseCidr('127.0.0.1')],
    });
    const url = new URL(`http://shifty.example.test:${allowed.port}/`);
    return guardedRequest(w.namespace, guard, { url, maxBytes: 100, signal: AbortSignal.timeout(30_000) });
  }
  t.like(await ask(['127.0.0.1'], ['127.0.0.2']), { text: 'allowed' });
  t.is(allowed.requests[0].headers.host, `shifty.example.test:${allowed.port}`);
  await t.throwsAsync(ask(['127.0.0.2']), { instanceOf: Forbidden });
  await t.throwsAsync(ask(['127.0.0.1', '127.0.0.2']), { instanceOf: Forbidden });
  await t.throwsAsync(ask([]), { instanceOf: Unreachable });
  t.is(hidden.requests.length, 0);
});
