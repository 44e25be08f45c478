import test from 'ava';
import { pino } from 'pino';
import { devContainers } from '../../src/api/devcontainer.ts';
import { projectConfigs } from '../../src/api/project-config.ts';
import { Informer } from '../../src/kube/informer.ts';
import { proxiedWorld } from '../support/proxied-world.ts';
import { until } from '../support/wait.ts';
import { client, world } from '../support/world.ts';

const holding = ['starting', 'running', 'degraded', 'paused', 'stopping'];
/** A pod that is never scheduled holds its place just the same, and comes and goes at once. */
const spec = { pod: { nodeSelector: { absent: 'yes' } }, storage: { className: 'absent' } };

/** Follows every version of every status: the most that held a place at once, and the order in which they got one. */
async function witness(t, { namespace }) {
  const ended = new AbortController();
  t.teardown(() => ended.abort());
  const informer = new Informer(client, devContainers, { namespaces: [namespace], log: pino({ enabled: false }) });
  const seen = { most: 0, started: new Set() };
  informer.onChange(() => {
    const holders = informer.list().filter(({ status }) => holding.includes(status.phase));
    seen.most = Math.max(seen.most, holders.length);
    for (const { metadata } of holders) seen.started.add(metadata.name);
  }, ended.signal);
  informer.start(ended.signal);
  await informer.synced;
  return seen;
}

async function queued(w, length) {
  const read = async () =>
    (await w.list(devContainers))
      .filter(({ status }) => status.phase === 'queued')
      .sort((a, b) => a.status.queuePosition - b.status.queuePosition);
  const all = await until(
    read,
    (found) => found.length === length && found.every(({ status }, index) => status.queuePosition === index + 1),
  );
  return all.map(({ metadata }) => metadata.name);
}

test('maxRunning holds exactly when many arrive at once, and the order survives a new leader', async (t) => {
  const w = await world(t);
  await w.projectConfig({ maxRunning: 3 });
  const seen = await witness(t, w);
  const created = await Promise.all(Array.from({ length: 20 }, (_, index) => w.devContainer(`n${index}`, spec)));
  const arrival = created
    .sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion)
    .map(({ metadata }) => metadata.name);
  t.deepEqual(await queued(w, 17), arrival.slice(3));
  await until(() => seen.started.size === 3);

  await w.operator.stop('SIGKILL');
  for (const name of ['z', 'a']) await w.devContainer(name, spec);
  await w.delete(devContainers, arrival[0]);
  await w.patch(devContainers, arrival[4], { spec: { state: 'stopped' } });
  await w.start();
  await Promise.all([w.phase('a', 'queued'), w.phase(arrival[3], 'starting')]);
  t.deepEqual(await queued(w, 17), [...arrival.slice(5), 'z', 'a']);

  await w.setState(arrival[1], 'stopped');
  await w.patch(devContainers, arrival[1], { spec: { state: 'running' } });
  await w.phase(arrival[1], 'queued');
  t.deepEqual(await queued(w, 17), [...arrival.slice(6), 'z', 'a', arrival[1]]);
  await until(() => seen.started.size === 5);
  t.deepEqual([...seen.started].slice(3), [arrival[3], arrival[5]]);
  t.is(seen.most, 3);

  await w.patch(projectConfigs, 'default', { spec: { maxRunning: null } });
  await queued(w, 0);
});

test('a place in the queue that was recorded, but never shown, is kept by the next leader', async (t) => {
  const w = await proxiedWorld(t);
  await w.projectConfig({ maxRunning: 1 });
  await w.devContainer('holder', spec);
  await w.phase('holder', 'starting');
  const held = w.proxy.hold(/^PUT .*earlier\/status$/);
  await w.devContainer('earlier', spec);
  await held;
  await w.operator.stop('SIGKILL');
  await w.devContainer('later', spec);
  await w.start();
  t.deepEqual(await queued(w, 2), ['earlier', 'later']);
});

test('a failed DevContainer gives up its place, and queues to be revived', async (t) => {
  const w = await world(t);
  await w.projectConfig({ maxRunning: 1 });
  await w.devContainer('broken', { pod: { securityContext: { typo: 1 } } });
  await w.devContainer('next', spec);
  await Promise.all([w.phase('broken', 'failed'), w.phase('next', 'starting')]);
  await w.patch(devContainers, 'broken', { spec: { pod: null } });
  t.like((await w.phase('broken', 'queued')).status, { reason: 'MaxRunningReached', queuePosition: 1 });
  await w.delete(devContainers, 'next');
  await w.phase('broken', 'running');
});

test("one whose deletion somebody's finalizer holds up leaves the queue", async (t) => {
  const w = await world(t);
  await w.projectConfig({ maxRunning: 1 });
  for (const name of ['holder', 'leaving', 'next']) {
    await w.devContainer(name, spec);
    await w.until(devContainers, name, ({ status }) => status.phase);
  }
  t.deepEqual(await queued(w, 2), ['leaving', 'next']);
  await w.patch(devContainers, 'leaving', { metadata: { finalizers: ['example.com/hold'] } });
  await w.delete(devContainers, 'leaving');
  await w.delete(devContainers, 'holder');
  await w.phase('next', 'starting');
  await w.patch(devContainers, 'leaving', { metadata: { finalizers: null } });
});
