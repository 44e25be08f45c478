import test from 'ava';
import { FinishedObjects } from '../../src/checks/resource/finished-objects.ts';
import { MemoryBudget } from '../../src/kube/watches/memory-budget.ts';

const pod = (resourceVersion, phase, metadata?) => ({
  metadata: { name: 'a', uid: 'first', resourceVersion: String(resourceVersion), ...metadata },
  status: { phase },
});
const deleting = { deletionTimestamp: 'now' };

/** What a run remembers that began at version 10 and then saw these states. */
function after(states, limit = 1e6) {
  const budget = new MemoryBudget({ perNamespace: limit, total: limit });
  const finished = new FinishedObjects(budget.open('team', new AbortController().signal));
  finished.begin('10', []);
  for (const state of states) finished.note(state);
  return finished;
}

test('an object that finished counts while it is deleted, and afterwards', (t) => {
  const [done, going] = [pod(11, 'Succeeded'), pod(12, 'Succeeded', deleting)];
  t.deepEqual(after([done, going]).addTo([going]), [done]);
  t.deepEqual(after([done, going]).addTo([]), [done]);
});

test('a pod that ended only because it was deleted does not count', (t) => {
  t.deepEqual(after([pod(11, 'Running'), pod(12, 'Succeeded', deleting)]).addTo([]), []);
});

test('a new object of the same name replaces the finished one', (t) => {
  const [done, next] = [pod(11, 'Succeeded'), pod(13, 'Running', { uid: 'second' })];
  t.deepEqual(after([done]).addTo([next]), [next]);
  t.deepEqual(after([done, next]).addTo([]), []);
});

test('what a lagging watch reports from before the run does not count', (t) => {
  t.deepEqual(after([pod(9, 'Succeeded')]).addTo([]), []);
  const finished = after([pod(11, 'Succeeded')]);
  finished.begin('20', []);
  t.deepEqual(finished.addTo([]), []);
});

test('a run that has no memory left for deleted objects gets an error, not a partial answer', (t) => {
  const finished = after([pod(11, 'Failed')], 100);
  finished.noteRemoved('a');
  t.throws(() => finished.addTo([]), { message: /do not fit/ });
});
