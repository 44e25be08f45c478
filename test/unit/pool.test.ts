import test from 'ava';
import { claimAnnotations, currentClaim } from '../../src/controllers/devcontainer/claim/record.ts';
import { afterFailure, decide, statusOf, troubleOf } from '../../src/controllers/pool/decide.ts';

const at = (seconds) => new Date(seconds * 1000);
const poolWith = (status = {}) => ({ metadata: { name: 'agents', generation: 1 }, spec: { size: 1 }, status });
const stock = { templateHash: 'a', members: 0, available: 0 };

test('members of an old template go, and of too many the ready ones stay', (t) => {
  const [old, unready, ready] = [
    { isAvailable: true },
    { isCurrent: true, isAvailable: false },
    { isCurrent: true, isAvailable: true },
  ];
  t.deepEqual(decide(1, [old, unready, ready], undefined, at(0)), {
    keep: [ready],
    discard: [old, unready],
    create: 0,
  });
  t.is(decide(5, [old, unready, ready], undefined, at(0)).create, 3);
});

test('a template whose members crash soon after they are ready backs off further each time', (t) => {
  let [pool, now] = [poolWith(), 0];
  const delays = [1, 2, 3, 4].map(() => {
    const trouble = afterFailure(pool.status, 'a', undefined, { reason: 'Crash', message: '' }, at(now));
    const delay = trouble.retryAt / 1000 - now;
    pool = poolWith(statusOf(pool, { ...stock, trouble }, at(now)));
    t.is(decide(5, [], troubleOf(pool, 'a', []), at(now)).create, 0);
    now += delay;
    t.is(decide(5, [], troubleOf(pool, 'a', []), at(now)).create, 1);
    t.is(troubleOf(pool, 'a', [{ isAvailable: true, createdAt: at(now) }]), undefined);
    pool = poolWith(statusOf(pool, { ...stock, available: 1 }, at(now)));
    return delay;
  });
  t.deepEqual(delays, [2, 4, 8, 16]);
});

test('a refusal reads the same whichever name was tried, so it causes no further write', (t) => {
  const refused = (name) =>
    statusOf(
      poolWith(),
      { ...stock, waiting: { reason: 'QuotaExceeded', message: `"berth-agents-${name}" is forbidden` } },
      at(0),
    );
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

test('a pool that is made again changes nothing for one that restarted without it', (t) => {
  const orphaned = currentClaim('u', '2', undefined, volumeWith(first));
  t.deepEqual(currentClaim('u', '2', edited, volumeWith(orphaned)).template, first.template);
});
