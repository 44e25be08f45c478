import test from 'ava';
import { canCustomize } from '../../src/controllers/devcontainer/claim/decide.ts';
import { claimAnnotations, currentClaim } from '../../src/controllers/devcontainer/claim/record.ts';
import { afterFailure, backoffOf } from '../../src/controllers/pool/backoff.ts';
import { plan } from '../../src/controllers/pool/decide.ts';
import { statusOf } from '../../src/controllers/pool/status.ts';
import { preparedOn } from '../../src/workspace/preparation/record.ts';
import * as preparing from '../support/preparing.ts';

const at = (seconds) => new Date(seconds * 1000);
const poolWith = (status = {}) => ({ metadata: { name: 'agents', generation: 1 }, spec: { size: 1 }, status });
const summary = { templateHash: 'a', members: 0, available: 0 };

test('members of an old template go, and of too many the ready ones stay', (t) => {
  const [old, unready, ready] = [
    { isAvailable: true },
    { isCurrent: true, isAvailable: false },
    { isCurrent: true, isAvailable: true },
  ];
  t.deepEqual(plan(1, [old, unready, ready], undefined, at(0)), {
    keep: [ready],
    surplus: [old, unready],
    missing: 0,
  });
  t.is(plan(5, [old, unready, ready], undefined, at(0)).missing, 3);
});

test('a template whose members crash soon after they are ready backs off further each time', (t) => {
  let [pool, now] = [poolWith(), 0];
  const delays = [1, 2, 3, 4].map(() => {
    const backoff = afterFailure(pool.status, 'a', undefined, { reason: 'Crash', message: '' }, at(now));
    const delay = backoff.retryAt / 1000 - now;
    pool = poolWith(statusOf(pool, { ...summary, backoff }, undefined, at(now)));
    t.is(plan(5, [], backoffOf(pool, 'a', []), at(now)).missing, 0);
    now += delay;
    t.is(plan(5, [], backoffOf(pool, 'a', []), at(now)).missing, 1);
    t.is(backoffOf(pool, 'a', [{ isAvailable: true, createdAt: at(now) }]), undefined);
    pool = poolWith(statusOf(pool, { ...summary, available: 1 }, undefined, at(now)));
    return delay;
  });
  t.deepEqual(delays, [2, 4, 8, 16]);
});

test('a refusal reads the same whichever name was tried, so it causes no further write', (t) => {
  const refused = (name) =>
    statusOf(poolWith(), summary, { reason: 'QuotaExceeded', message: `"berth-agents-${name}" is forbidden` }, at(0));
  t.deepEqual(refused('0123abcd'), refused('4567ef01'));
});

const volumeWith = (claim) => ({ metadata: { annotations: claimAnnotations(claim) } });
const first = { uid: 'u', key: '1', template: { config: { image: 'old' }, ttl: '24h' } };
const edited = { spec: { template: { config: { image: 'new' }, ttl: '1h', storage: { whenDeleted: 'Delete' } } } };

test('a restart takes the new template, but never an earlier end of the files', (t) => {
  t.deepEqual(currentClaim('u', '1', edited, volumeWith(first)), first);
  t.like(currentClaim('u', '2', edited, volumeWith(first)).template, {
    config: { image: 'new' },
    ttl: '24h',
    storage: undefined,
  });
});

test('a pool that is created again changes nothing for one that restarted without it', (t) => {
  const orphaned = currentClaim('u', '2', undefined, volumeWith(first));
  t.deepEqual(currentClaim('u', '2', edited, volumeWith(orphaned)).template, first.template);
});

for (const [what, template, value, expected] of [
  ['that nothing reads', { config: { image: 'a', name: '${localEnv:TASKS}' } }, 'x', true],
  ['that only a command expands', { config: { image: 'a', postCreateCommand: 'echo ${TASK}' } }, 'x', true],
  ['that the configuration reads', { config: { image: 'a', containerEnv: { A: '${localEnv:TASK}' } } }, 'x', false],
  ['that runArgs pass on', { config: { image: 'a', runArgs: ['--env', 'TASK'] } }, 'x', false],
  ['that another variable reads', { config: { image: 'a' }, env: [{ name: 'A', value: '$(TASK)' }] }, 'x', false],
  ['that makes the configuration invalid', { config: { image: '${localEnv:TASK:a}' } }, '', false],
  ['that is too large', { config: { image: 'a' } }, 'x'.repeat(200_000), false],
] as const) {
  test(`a running member ${expected ? 'can' : 'cannot'} be given a variable ${what}`, (t) => {
    const member = preparing.workspaceWith(template);
    const ownSpec = { env: [{ name: 'TASK', value }] };
    const workspace = preparing.workspaceWith({ ...template, env: [...(template.env ?? []), ...ownSpec.env] });
    const prepared = preparedOn(preparing.volumeWith(member, {}));
    t.is(canCustomize({ workspace, pooled: { ownSpec, template: member.settings } }, prepared), expected);
  });
}
