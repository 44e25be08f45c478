import test from 'ava';
import { readinessOf, withoutStaleConditions } from '../../src/checks/resource/readiness.ts';
import { whyStatusIsStale } from '../../src/api/staleness.ts';

const conditions = (...types) => ({ conditions: types.map((type) => ({ type, status: 'True' })) });
const three = { replicas: 3 };
const counts = (replicas, updatedReplicas, availableReplicas) => ({ replicas, updatedReplicas, availableReplicas });
const overdue = { conditions: [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }] };
const address = { loadBalancer: { ingress: [{}] } };

const cases = [
  ['batch/Job', {}, { active: 1, failed: 5 }, 'notYet'],
  ['batch/Job', {}, conditions('SuccessCriteriaMet'), 'notYet'],
  ['batch/Job', {}, conditions('Complete'), 'met'],
  ['batch/Job', {}, conditions('Failed'), 'failed'],
  ['/Pod', {}, { phase: 'Running' }, 'notYet'],
  ['/Pod', {}, { phase: 'Running', ...conditions('Ready') }, 'met'],
  ['/Pod', {}, { phase: 'Succeeded' }, 'met'],
  ['/Pod', {}, { phase: 'Failed' }, 'failed'],
  ['apps/Deployment', three, { ...counts(3, 2, 3), ...conditions('Available') }, 'notYet'],
  ['apps/Deployment', three, counts(4, 3, 3), 'notYet'],
  ['apps/Deployment', three, counts(3, 3, 2), 'notYet'],
  ['apps/Deployment', three, counts(3, 3, 3), 'met'],
  ['apps/Deployment', { replicas: 0 }, {}, 'met'],
  ['apps/Deployment', three, { ...counts(4, 1, 3), ...overdue }, 'failed'],
  ['apps/Deployment', three, { ...counts(3, 3, 3), ...overdue }, 'met'],
  ['apps/ReplicaSet', three, counts(3, undefined, 3), 'met'],
  ['apps/StatefulSet', three, counts(3, 1, 3), 'notYet'],
  ['apps/StatefulSet', { ...three, updateStrategy: { rollingUpdate: { partition: 2 } } }, counts(3, 1, 3), 'met'],
  ['apps/DaemonSet', {}, { desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2 }, 'notYet'],
  ['apps/DaemonSet', {}, { desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2 }, 'met'],
  ['/PersistentVolumeClaim', {}, { phase: 'Pending' }, 'notYet'],
  ['/PersistentVolumeClaim', {}, { phase: 'Bound' }, 'met'],
  ['/Service', { type: 'ClusterIP' }, {}, 'met'],
  ['/Service', { type: 'LoadBalancer' }, {}, 'notYet'],
  ['networking.k8s.io/Ingress', {}, address, 'met'],
  ['example.com/Job', {}, conditions('Complete'), 'notYet'],
  ['example.com/Widget', {}, undefined, 'notYet'],
  ['example.com/Widget', {}, { conditions: 'odd' }, 'notYet'],
  ['example.com/Widget', {}, conditions('Ready', 'Reconciling'), 'notYet'],
  ['example.com/Widget', {}, conditions('Available'), 'met'],
  ['example.com/Widget', {}, conditions('Stalled'), 'failed'],
  ['example.com/Widget', {}, conditions('Ready', 'Stalled'), 'failed'],
];

test('each kind is ready, or has failed, by its own rule', (t) => {
  for (const [kind, spec, status, expected] of cases) {
    t.is(readinessOf(kind, true, { metadata: {}, spec, status }).is, expected, JSON.stringify([kind, status]));
  }
});

test('a kind without a status is ready once it exists, unless it is being deleted', (t) => {
  t.is(readinessOf('/ConfigMap', false, { metadata: {} }).is, 'met');
  t.is(readinessOf('/ConfigMap', false, { metadata: { deletionTimestamp: 'now' } }).is, 'notYet');
});

test('an object has not failed because of its deletion, or of a condition from an earlier generation', (t) => {
  t.is(readinessOf('/Pod', true, { metadata: { deletionTimestamp: 'now' }, status: { phase: 'Failed' } }).is, 'notYet');
  const status = { conditions: [{ type: 'Stalled', status: 'True', observedGeneration: 1 }] };
  t.is(readinessOf('a/Widget', true, withoutStaleConditions({ metadata: { generation: 2 }, status })).is, 'notYet');
});

test('a status is stale until it has observed the current generation, rerun or restart', (t) => {
  t.truthy(whyStatusIsStale('Deployment', { metadata: { generation: 1 }, status: {} }));
  t.falsy(whyStatusIsStale('Job', { metadata: { generation: 1 }, status: {} }));
  const metadata = { generation: 1, annotations: { 'berth.dev/rerun': 'b', 'berth.dev/restart': 'b' } };
  t.truthy(whyStatusIsStale('Watcher', { metadata, status: { observedGeneration: 1, observedRerun: 'a' } }));
  t.truthy(whyStatusIsStale('DevContainer', { metadata, status: { observedGeneration: 1 } }));
  t.falsy(whyStatusIsStale('Watcher', { metadata, status: { observedGeneration: 1, observedRerun: 'b' } }));
});
