import test from 'ava';
import { devContainers } from '../../src/api/devcontainer.ts';
import { projectConfigs } from '../../src/api/project-config.ts';
import { watchers } from '../../src/api/watcher.ts';
import { world } from '../support/world.ts';

const config = { image: 'a' };
const tcp = { host: 'a', port: 1 };

const refused = [
  [devContainers, { config, state: 'asleep' }, /supported values: "running", "paused", "stopped"/],
  [devContainers, { config, storage: { size: '10GB' } }, /write a quantity such as/],
  [devContainers, { config, resources: { limits: { cpu: '-1' } } }, /write a quantity such as/],
  [devContainers, { config, env: [{ name: 'A', value: 'a', valueFrom: {} }] }, /set value or valueFrom/],
  [devContainers, { config, stat: 'running' }, /unknown field "spec.stat"/],
  [devContainers, { config }, /without dots/, 'a.b'],
  [devContainers, { config }, /at most 63 characters/, 'a'.repeat(64)],
  [watchers, {}, /set exactly one of http, tcp, exec, resource/],
  [watchers, { tcp, http: { url: 'http://a' } }, /set exactly one of/],
  [watchers, { http: { url: 'a:80' } }, /starts with http:\/\//],
  [watchers, { http: { url: 'http://me:secret@a' } }, /keep credentials out of the URL/],
  [watchers, { http: { url: 'http://a', headers: [{ name: 'A B', value: 'c' }] } }, /write a header name/],
  [watchers, { exec: { command: ['true'] } }, /set exactly one of devContainer, pod/],
  [watchers, { exec: { pod: '../b', command: ['true'] } }, /write the name of an object/],
  [watchers, { resource: { apiVersion: 'v1', kind: 'Secret', name: 'a' } }, /a Secret cannot be watched/],
  [watchers, { resource: { apiVersion: '../v1', kind: 'Pod', name: 'a' } }, /write an API version/],
  ...['10', '5 min', '-1s', '0s', '1H', '1s\n'].map((timeout) => [
    watchers,
    { tcp, wait: { timeout } },
    /write a duration above zero/,
  ]),
  [projectConfigs, {}, /name it "default"/],
];

test('the API server refuses an invalid spec, and its message says what to write instead', async (t) => {
  const w = await world(t, { start: false });
  for (const [type, spec, message, name = 'a'] of refused)
    await t.throwsAsync(w.create(type, name, { spec }), { message });
});

test('a new object has no defaults in its spec, and a status that is not yet healthy', async (t) => {
  const w = await world(t, { start: false });
  await Promise.all([w.create(devContainers, 'a', { spec: { config } }), w.create(watchers, 'b', { spec: { tcp } })]);
  const { items } = JSON.parse((await w.kubectl(['get', 'berth', '--output=json'])).stdout);
  const status = { observedGeneration: -1 };
  t.deepEqual(
    items.map((it) => [it.spec, it.status]),
    [
      [{ config }, status],
      [{ tcp }, status],
    ],
  );
});
