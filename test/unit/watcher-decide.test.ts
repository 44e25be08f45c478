import assert from 'node:assert/strict';
import test from 'ava';
import * as fc from 'fast-check';
import { isVerdict } from '../../src/api/watcher.ts';
import { decide } from '../../src/controllers/watcher/decide.ts';
import { mergeRuns } from '../../src/controllers/watcher/history/merge.ts';
import { gapAfter, nextDue, spreadOut } from '../../src/controllers/watcher/run/policy.ts';
import {
  abandon,
  begin,
  conclude,
  finishAttempt,
  openAttempt,
  wantedBy,
} from '../../src/controllers/watcher/run/run.ts';
import { isExtra } from '../../src/store/run-rows.ts';
import { forAll } from '../support/property.ts';

const wantedWith = (wait, host = 'a') =>
  wantedBy({ metadata: { uid: 'u', namespace: 'n', name: 'w' }, spec: { tcp: { host, port: 1 }, wait } });
const at = (ms) => new Date(ms);
const started = (wanted, previous?) => openAttempt(begin(wanted, previous, undefined, at(0)), at(0), at(0));

/** Runs `decide` while time passes, probes answer, the target changes, leaders die and the database comes and goes. */
function play(wait, events) {
  const wanted = wantedWith(wait);
  const world = { now: 0, storeAvailable: true, finished: [], scheduled: 0 };
  const steps = {
    beginRun: (_, now) => (world.progress = begin(wanted, undefined, undefined, now)),
    startProber: () => (world.prober = { isForCurrentRun: true }),
    stopProber: () => (world.prober = undefined),
    conclude: ({ verdict }, now) => {
      assert.ok(world.storeAvailable || verdict.phase !== 'succeeded', 'no success without the database');
      world.progress = conclude(world.progress, verdict, now);
    },
    openAttempt: ({ dueAt }, now) => {
      const isAllowed = world.storeAvailable && now < world.progress.run.deadline && !world.prober.probe;
      assert.ok(isAllowed, 'one probe at a time, before the deadline, and recorded');
      world.progress = openAttempt(world.progress, dueAt, now);
      world.prober = { isForCurrentRun: true, probe: 'running' };
      if (!isExtra(world.progress.last)) world.scheduled++;
    },
    abandonAttempt: (_, now) => finish(abandon(world.progress.last, now)),
    finishAttempt: (_, now) => finish(finishAttempt(world.progress.last, world.result, now)),
  };
  function finish(last) {
    world.progress = { ...world.progress, last };
    world.prober &&= { ...world.prober, probe: undefined };
    world.finished.push(last);
  }
  function settle() {
    for (let count = 0; count < 10; count++) {
      const { progress, prober, storeAvailable } = world;
      const step = decide({ wanted, defaults: {}, progress, prober, storeAvailable }, at(world.now));
      if (step.do === 'wait') return step;
      assert.ok(!isVerdict(progress?.run.phase) || step.do === 'stopProber', 'a verdict is final');
      steps[step.do](step, at(world.now));
    }
    throw new Error('the decisions never settle');
  }
  for (const event of [...events, 1_000_000]) {
    const { until } = settle();
    assert.ok(isVerdict(world.progress.run.phase) || until > at(world.now), 'a waiting run always has a timer');
    if (typeof event === 'number') world.now += event;
    else if (event === 'toggleStore') world.storeAvailable = !world.storeAvailable;
    else if (event === 'crash') world.prober = undefined;
    else if (event === 'change') world.prober &&= { ...world.prober, extraAttemptAt: at(world.now) };
    else if (world.prober?.probe) {
      world.prober.probe = 'answered';
      world.result = { outcome: event, summary: '' };
    }
  }
  settle();
  return world;
}

test('whatever happens, a run ends, keeps to maxAttempts, and succeeds only on enough met attempts in a row', async (t) => {
  const wait = fc.record({
    maxAttempts: fc.integer({ min: 3, max: 9 }),
    successThreshold: fc.integer({ min: 1, max: 3 }),
  });
  const event = fc.oneof(
    fc.constantFrom('met', 'met', 'met', 'notYet', 'error', 'failed', 'crash', 'toggleStore', 'change', 'change'),
    fc.nat(2000),
  );
  const seen = new Set();
  const property = ({ maxAttempts, successThreshold }, events) => {
    const settings = { maxAttempts, successThreshold, timeout: '20s', interval: '1s' };
    const { progress, finished, scheduled } = play(settings, events);
    const { phase, reason, deadline } = progress.run;
    seen.add(reason);
    assert.ok(isVerdict(phase) && scheduled <= maxAttempts);
    if (reason === 'AttemptsExhausted') assert.equal(scheduled, maxAttempts);
    if (phase !== 'succeeded') return;
    const streak = finished.slice(finished.findLastIndex(({ outcome }) => outcome !== 'met') + 1);
    assert.ok(streak.length >= successThreshold);
    assert.ok(streak.at(-1).dueAt - streak[0].dueAt >= (successThreshold - 1) * 1000, 'the streak lasts its intervals');
    assert.ok(progress.last.finishedAt <= deadline);
  };
  await forAll(t, [wait, fc.array(event, { size: 'medium' })], property, 1000);
  for (const reason of ['Verified', 'FailureObserved', 'DeadlineExceeded', 'AttemptsExhausted', 'StoreUnavailable'])
    t.true(seen.has(reason), reason);
});

const changes = (count, outcome) => Array.from({ length: count }, () => [100, 'change', outcome]).flat();

test('changes of the target neither hurry successThreshold nor move the schedule', (t) => {
  const wait = { successThreshold: 2, interval: '1m' };
  const { run } = play(wait, ['met', ...changes(10, 'met'), 59_000, 'met']).progress;
  t.like(run, { phase: 'succeeded', attempts: 12, extraAttempts: 10, finishedAt: at(60_000) });
});

test('a change that is not met breaks the streak', (t) => {
  const wait = { successThreshold: 2, interval: '1m' };
  const { run } = play(wait, ['met', ...changes(1, 'notYet'), 59_900, 'met', 60_000, 'met']).progress;
  t.like(run, { phase: 'succeeded', finishedAt: at(120_000) });
});

test('changes use up no attempts, and one that is met succeeds at once when one is enough', (t) => {
  const { run } = play({ maxAttempts: 2, interval: '1m' }, [
    'notYet',
    ...changes(9, 'notYet'),
    ...changes(1, 'met'),
  ]).progress;
  t.like(run, { phase: 'succeeded', attempts: 11, finishedAt: at(1000) });
});

test('an answer that comes after the deadline is no success', (t) => {
  const wanted = wantedWith({ timeout: '1s' });
  const { run, last } = started(wanted);
  const progress = { run, last: finishAttempt(last, { outcome: 'met', summary: '' }, at(1001)) };
  const observed = { wanted, progress, prober: { isForCurrentRun: true }, storeAvailable: true };
  t.like(decide(observed, at(1001)), { verdict: { phase: 'timedOut' } });
});

test('small delays do not make the interval drift, and missed attempts are not made up for', async (t) => {
  const first = started(wantedWith({ interval: '1s' }));
  await forAll(t, [fc.array(fc.nat(500), { minLength: 1 })], (delays) => {
    const { last } = delays.reduce((progress, delay) => {
      const now = at(progress.last.dueAt.getTime() + 1000 + delay);
      return openAttempt(progress, nextDue(progress, now), now);
    }, first);
    return last.dueAt.getTime() === 1000 * delays.length;
  });
  t.deepEqual(nextDue(first, at(60_000)), at(60_000));
});

test('backoff doubles up to maxInterval, and never goes below the interval', (t) => {
  const gaps = (wait, outcome?) =>
    [1, 2, 3, 4, 5000].map((attempts) =>
      gapAfter({ run: { ...started(wantedWith(wait)).run, attempts }, last: { outcome } }),
    );
  t.deepEqual(gaps({ interval: '1s', maxInterval: '5s' }), [1000, 2000, 4000, 5000, 5000]);
  t.deepEqual(gaps({ interval: '1s', maxInterval: '5s' }, 'met'), Array(5).fill(1000));
  t.deepEqual(gaps({ interval: '9s', maxInterval: '5s' }), Array(5).fill(9000));
});

const merged = (known, stored, earlier = []) => mergeRuns({ current: known }, { earlier, current: stored }, at(10));

test('a verdict that was shown stands against a success that was never acknowledged', (t) => {
  const waiting = started(wantedWith());
  const shown = conclude(waiting, { phase: 'failed', reason: 'StoreUnavailable', message: '' }, at(9));
  const stored = conclude(waiting, { phase: 'succeeded', reason: 'Verified', message: '', decidedBy: 1 }, at(5));
  t.like(merged(shown, stored).current.run, { phase: 'failed', decidedBy: undefined, finishedAt: at(9) });
  t.like(merged(waiting, stored).current.run, { phase: 'succeeded' });
});

test('of two runs the later is current, and a number is never used twice', (t) => {
  const first = started(wantedWith());
  const second = started(wantedWith({}, 'b'), first.run);
  t.deepEqual(merged(first, second, [first.run]).current, second);
  const earlier = [{ run: 1, reason: 'Superseded', retiredAt: at(10) }];
  t.like(merged(second, first), { current: { run: { run: 2 } }, earlier });
  t.like(merged(started(wantedWith({}, 'b')), first), { current: { run: { run: 2 }, last: { run: 2 } }, earlier });
});

test('a verdict whose run has been pruned from the database is recorded under its own number', (t) => {
  const first = conclude(started(wantedWith()), { phase: 'failed', reason: 'StoreUnavailable', message: '' }, at(9));
  const second = started(wantedWith({}, 'b'), first.run);
  t.like(merged(first, second), { current: second, earlier: [{ run: 1, reason: 'StoreUnavailable' }] });
});

test('overdue attempts are spread over the interval, but not up to the deadline', (t) => {
  const progress = started(wantedWith({ interval: '2s', timeout: '60s' }));
  t.is(spreadOut(progress, 1, at(1000)), undefined);
  t.deepEqual(
    [0, 0.5, 1].map((share) => spreadOut(progress, share, at(10_000))),
    [at(10_000), at(11_000), at(12_000)],
  );
  t.deepEqual(spreadOut(progress, 1, at(59_000)), at(59_250));
});
