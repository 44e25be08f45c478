import assert from 'node:assert/strict';
import test from 'ava';
import * as fc from 'fast-check';
import { lifecycle } from '../../src/api/lifecycle.ts';
import { appendTransition, maxUnrecorded } from '../../src/controllers/devcontainer/history/transitions.ts';
import { extendHistory } from '../../src/store/extend-history.ts';
import { checkTransitions } from '../support/invariants.ts';
import { forAll } from '../support/property.ts';

const now = new Date(0);

function step(trail, choice) {
  const ways = lifecycle[trail.at(-1)?.to] ?? ['discovered'];
  const to = ways[choice % ways.length];
  return appendTransition('u', trail, to, { reason: to === 'discovered' ? 'Created' : 'Test', message: '' }, now);
}

/** The stored history after the trail has been offered. */
function record(stored, transitions) {
  const last = stored.at(-1);
  const head = last && { id: last.id, seq: last.seq, phase: last.to };
  const offer = { uid: 'u', createdAt: now.toISOString(), transitions };
  return [...stored, ...extendHistory(offer, head, new Set(stored.map(({ id }) => id)), now)];
}

/** Plays steps, commits whose reply may be lost, and restores of the database or of the status. */
function play(events) {
  let [stored, trail, made] = [[], step([], 0), 1];
  const earlierTrails = [trail];
  for (const [event, number] of [...events, ['commit'], ['commit']]) {
    if (event === 'step') [trail, made] = [step(trail, number), made + 1];
    if (event === 'lostReply' || event === 'commit') stored = record(stored, trail);
    if (event === 'commit') trail = stored.slice(-5);
    if (event === 'restoreDatabase') stored = stored.slice(0, number % (stored.length + 1));
    if (event === 'restoreStatus') trail = earlierTrails[number % earlierTrails.length];
    earlierTrails.push(trail);
    checkTransitions(stored);
    assert.equal(new Set(stored.map(({ id }) => id)).size, stored.length, 'no id is stored twice');
  }
  return { stored, made };
}

const eventsOf = (...names) =>
  fc.array(fc.tuple(fc.constantFrom('step', 'step', 'commit', 'lostReply', ...names), fc.nat()), { size: 'medium' });

test('with lost replies, every transition is stored exactly once', async (t) => {
  await forAll(t, [eventsOf()], (events) => {
    const { stored, made } = play(events);
    return stored.length === made && stored.every(({ reason }) => reason !== 'HistoryGap');
  });
});

test('whatever is restored, the history stays legal and without a gap or duplicate in its numbers', async (t) => {
  await forAll(t, [eventsOf('restoreDatabase', 'restoreStatus')], (events) => void play(events), 1000);
});

test('past the limit of waiting transitions, one gap replaces the oldest', (t) => {
  let trail = [];
  for (let count = 0; count < 150; count++) trail = step(trail, count);
  t.is(trail.length, maxUnrecorded);
  const stored = record([], trail);
  checkTransitions(stored);
  t.deepEqual(stored.map(({ reason }) => reason).slice(0, 3), ['Created', 'HistoryGap', 'Test']);
});

test('a DevContainer that exists again after its deletion was recorded is reopened by a gap', (t) => {
  const alive = record([], step(step([], 0), 1));
  const closed = record(alive, appendTransition('u', alive, 'deleted', { reason: 'Deleted', message: '' }, now));
  t.like(record(closed, alive).at(-1), { seq: 4, from: 'deleted', to: 'starting', reason: 'HistoryGap' });
});

test('an illegal transition cannot be added', (t) => {
  t.throws(() => appendTransition('u', step([], 0), 'paused', { reason: 'Test', message: '' }, now), {
    message: /discovered to paused/,
  });
});
