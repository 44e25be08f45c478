import test from 'ava';
import { ofVerdicts } from '../stress/evidence/verdicts.ts';

const finishedAt = '2027-01-01T00:00:00.000Z';
const shown = { uid: 'u', run: 1, verdict: 'failed:StoreUnavailable', finishedAt, isRecorded: false };
const row = { uid: 'u', run: 1, phase: 'failed', reason: 'StoreUnavailable', finishedAt: new Date(finishedAt) };
const superseded = { ...row, phase: 'cancelled', reason: 'Superseded' };

/** The kinds of violation for one verdict that was shown during an outage. */
function violations(runs, { exists, unrecordedAtEnd }) {
  const witness = { shownRuns: new Map([['', shown]]), unrecordedAtEnd: new Map([['u', unrecordedAtEnd]]) };
  const gates = exists ? [{ metadata: { uid: 'u' } }] : [];
  return Array.from(ofVerdicts({ runs }, witness, gates), (violation) => violation.split(':')[0]);
}

test('the checker fails on a verdict that was shown and never recorded', (t) => {
  t.deepEqual(violations([superseded], { exists: true, unrecordedAtEnd: [finishedAt] }), ['verdict lost']);
  t.deepEqual(violations([], { exists: false, unrecordedAtEnd: [] }), ['verdict lost']);
});

test('the checker accepts a verdict under another number, and one whose Watcher was deleted during the outage', (t) => {
  t.deepEqual(violations([superseded, { ...row, run: 2 }], { exists: true, unrecordedAtEnd: [] }), []);
  t.deepEqual(violations([], { exists: false, unrecordedAtEnd: [finishedAt] }), []);
});
