import assert from 'node:assert/strict';
import test from 'ava';
import * as fc from 'fast-check';
import { isVerdict } from '../../src/api/watcher.ts';
import { decide } from '../../src/controllers/watcher/decide.ts';
import { gapAfter, nextDue, resolvePolicy } from '../../src/controllers/watcher/run/policy.ts';
import { resume, spreadOut } from '../../src/controllers/watcher/history/merge.ts';
import {
  abandon,
  begin,
  conclude,
  finishAttempt,
  openAttempt,
  wantedBy,
} from '../../src/controllers/watcher/run/run.ts';
import { forAll } from '../support/property.ts';

const wantedWith = (wait, host = 'a') =>
  wantedBy({ metadata: { uid: 'u', namespace: 'n', name: 'w' }, spec: { tcp: { host, port: 1 }, wait } });
const at = (ms) => new Date(ms);

/** Runs the decider against a world in which time passes, probes answer, leaders die and the database comes and goes. */
function play(wait, events) {
  const wanted = wantedWith(wait);
  const world = { now: 0, storeAvailable: true, outcomes: [], sent: 0 };
  function settle() {
    for (let steps = 0; steps < 10; steps++) {
      const { progress, answer, storeAvailable, probe } = world;
      const now = at(world.now);
      const step = decide({ wanted, isDeleting: false, progress, probe, storeAvailable }, now);
      if (step.do === 'wait') return step;
      assert.ok(!progress || !isVerdict(progress.run.phase), 'a verdict is final');
      if (step.do === 'begin') world.progress = begin(wanted, undefined, undefined, now);
      if (step.do === 'conclude') {
        assert.ok(storeAvailable || step.verdict.phase !== 'succeeded', 'no success without the database');
        Object.assign(world, { progress: conclude(progress, step.verdict, now), probe: undefined });
      }
      if (step.do === 'attempt') {
        assert.ok(
          storeAvailable && now < progress.run.deadline && !probe,
          'one probe at a time, in time, and recorded',
        );
        Object.assign(world, {
          progress: openAttempt(progress, step.dueAt, now),
          probe: 'running',
          sent: world.sent + 1,
        });
      }
      if (step.do === 'abandon' || step.do === 'takeAnswer') {
        const last = step.do === 'abandon' ? abandon(progress.last, now) : finishAttempt(progress.last, answer, now);
        Object.assign(world, { progress: { ...progress, last }, probe: undefined });
        world.outcomes.push(last.outcome);
      }
    }
    throw new Error('it never comes to rest');
  }
  for (const event of [...events, 100_000]) {
    const { until } = settle();
    assert.ok(isVerdict(world.progress.run.phase) || until > at(world.now), 'a live run always has a timer');
    if (typeof event === 'number') world.now += event;
    else if (event === 'toggleStore') world.storeAvailable = !world.storeAvailable;
    else if (event === 'crash') world.probe = undefined;
    else if (world.probe) Object.assign(world, { probe: 'answered', answer: { outcome: event, summary: '' } });
  }
  settle();
  return world;
}

test('whatever happens, a run ends, keeps to maxAttempts, and succeeds only on enough met attempts in a row', (t) => {
  const wait = fc.record({
    maxAttempts: fc.integer({ min: 3, max: 9 }),
    successThreshold: fc.integer({ min: 1, max: 3 }),
  });
  const event = fc.oneof(
    fc.constantFrom('met', 'met', 'met', 'notYet', 'error', 'failed', 'crash', 'toggleStore'),
    fc.nat(2000),
  );
  const seen = new Set();
  const property = ({ maxAttempts, successThreshold }, events) => {
    const { progress, outcomes, sent } = play(
      { maxAttempts, successThreshold, timeout: '20s', interval: '1s' },
      events,
    );
    const { phase, reason, deadline } = progress.run;
    seen.add(reason);
    assert.ok(isVerdict(phase) && sent <= maxAttempts);
    if (phase !== 'succeeded') return;
    assert.deepEqual(outcomes.slice(-successThreshold), Array(successThreshold).fill('met'));
    assert.ok(progress.last.finishedAt <= deadline);
  };
  forAll(t, [wait, fc.array(event, { size: 'medium' })], property, 1000);
  for (const reason of ['Verified', 'FailureObserved', 'DeadlineExceeded', 'AttemptsExhausted', 'StoreUnavailable'])
    t.true(seen.has(reason), reason);
});

test('an answer that comes after the deadline is no success', (t) => {
  const wanted = wantedWith({ timeout: '1s' });
  const { run, last } = openAttempt(begin(wanted, undefined, undefined, at(0)), at(0), at(0));
  const progress = { run, last: finishAttempt(last, { outcome: 'met', summary: '' }, at(1001)) };
  t.like(decide({ wanted, progress, storeAvailable: true }, at(1001)), { verdict: { phase: 'timedOut' } });
});

test('small delays do not make the interval drift, and a long one is not made up for', (t) => {
  const policy = resolvePolicy({ interval: '1s' });
  forAll(t, [fc.array(fc.nat(500), { minLength: 1 })], (delays) => {
    const dueAt = delays.reduce(
      (due, delay) => nextDue({ number: 1, dueAt: due }, policy, at(due.getTime() + 1000 + delay)),
      at(0),
    );
    return dueAt.getTime() === 1000 * delays.length;
  });
  t.deepEqual(nextDue({ number: 1, dueAt: at(0) }, policy, at(60_000)), at(60_000));
});

test('backoff doubles up to maxInterval, and never goes below the interval', (t) => {
  const gaps = (wait, outcome) =>
    [1, 2, 3, 4, 5000].map((number) => gapAfter({ number, outcome }, resolvePolicy(wait)));
  t.deepEqual(gaps({ interval: '1s', maxInterval: '5s' }), [1000, 2000, 4000, 5000, 5000]);
  t.deepEqual(gaps({ interval: '1s', maxInterval: '5s' }, 'met'), Array(5).fill(1000));
  t.deepEqual(gaps({ interval: '9s', maxInterval: '5s' }), Array(5).fill(9000));
});

const started = (wanted, previous) => openAttempt(begin(wanted, previous, undefined, at(0)), at(0), at(0));

test('a verdict that was shown stands against a success that was never acknowledged', (t) => {
  const waiting = started(wantedWith());
  const shown = conclude(waiting, { phase: 'failed', reason: 'StoreUnavailable', message: '' }, at(9));
  const stored = conclude(waiting, { phase: 'succeeded', reason: 'Verified', message: '', decidedBy: 1 }, at(5));
  t.like(resume(shown, stored, at(10)).current.run, { phase: 'failed', decidedBy: undefined, finishedAt: at(9) });
  t.like(resume(waiting, stored, at(10)).current.run, { phase: 'succeeded' });
});

test('of two runs the later is current, and a number is never used twice', (t) => {
  const first = started(wantedWith());
  const second = started(wantedWith({}, 'b'), first.run);
  t.deepEqual(resume(first, second, at(1)), { current: second });
  const ended = { run: { run: 1, reason: 'Superseded', retiredAt: at(1) }, last: { outcome: 'abandoned' } };
  t.like(resume(second, first, at(1)), { current: { run: { run: 2 } }, ended });
  t.like(resume(started(wantedWith({}, 'b')), first, at(1)), { current: { run: { run: 2 }, last: { run: 2 } }, ended });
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
