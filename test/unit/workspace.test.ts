import test from 'ava';
import { ApiError } from '../../src/kube/transport.ts';
import { progressOf } from '../../src/workspace/decide.ts';
import { refusalFrom } from '../../src/workspace/refusals.ts';
import { settingsOf } from '../../src/workspace/settings.ts';
import { awaitTask } from '../../src/workspace/tasks.ts';
import { observedWith, volumeWith, workspaceWith } from '../support/preparing.ts';

const at = (seconds) => new Date(seconds * 1000);
const iso = (seconds) => at(seconds).toISOString();

test('the hashes that pods of version 0.1.0 carry still match their specs', (t) => {
  const hashOf = (spec) => settingsOf(spec, undefined, {}).podHash;
  t.is(hashOf({ config: { image: 'a' }, allowPrivileged: false, ttl: '1h' }), '72f7e01f084cc25b6cf3');
  const ofPod = {
    git: { url: 'u' },
    config: { image: 'a' },
    env: [{ name: 'A', value: 'b' }],
    envFrom: [{ secretRef: { name: 's' } }],
    allowPrivileged: true,
    resources: { limits: { cpu: 1 } },
    pod: { labels: { a: 'b' } },
    workspaces: [{ name: 'w', claimName: 'c' }],
  };
  const others = { state: 'paused', storage: { size: '1Gi' }, health: { tcp: { port: 1 } }, idleTimeout: '1h' };
  const more = { maxRestarts: 1, startTimeout: '1m', ttl: '1h', updateStrategy: 'OnRestart', poolRef: { name: 'p' } };
  t.is(hashOf({ ...ofPod, ...others, ...more }), 'f24ccd30d49385ced2a9');
});

/** How far a workspace with a startTimeout of one minute is, whose pod has these init containers. */
function progressWith(seconds, services, dev = { waiting: {} }) {
  const workspace = workspaceWith({ config: { image: 'base' }, startTimeout: '1m' });
  const pod = {
    metadata: { name: 'member', uid: 'pod', creationTimestamp: iso(0) },
    spec: { nodeName: 'node', initContainers: services.map(({ name, restartPolicy }) => ({ name, restartPolicy })) },
    status: { startTime: iso(0), initContainerStatuses: services, containerStatuses: [{ name: 'dev', state: dev }] },
  };
  const tasks = new Map([['failure pod', { result: { lastLines: '' } }]]);
  const volume = { ...volumeWith(workspace, {}), status: { phase: 'Bound' } };
  return progressOf(observedWith(workspace, { pod, volume, tasks }), at(seconds));
}

const sidecar = { name: 'db', restartPolicy: 'Always' };
const runningSince = (seconds) => ({ running: { startedAt: iso(seconds) } });
const completed = { name: 'first', state: { terminated: { exitCode: 0, finishedAt: iso(100) } } };

for (const [what, services, goal] of [
  ['never becomes healthy', [{ ...sidecar, started: false, state: runningSince(100) }], 'db did not become healthy'],
  ['never completes', [{ name: 'migrate', started: true, state: runningSince(100) }], 'migrate did not complete'],
  [
    'keeps crashing',
    [completed, { ...sidecar, restartCount: 4, state: { waiting: { reason: 'CrashLoopBackOff' } } }],
    'db did not become healthy',
  ],
  [
    'follows a slow one',
    [
      { ...sidecar, started: true, state: runningSince(1) },
      { name: 'migrate', state: runningSince(100) },
    ],
    'migrate did not complete',
  ],
] as const) {
  test(`a service that ${what} gets the whole startTimeout, and no more`, (t) => {
    t.like(progressWith(160.5, services), { is: 'pending', step: { until: at(161) } });
    const cause = { reason: 'StartTimeout', message: `The service ${goal} within the startTimeout of 1m.` };
    t.deepEqual(progressWith(161, services), { is: 'failed', how: 'terminal', cause });
  });
}

test('startTimeout does not count a pull, a copy to the volume, or a service that restarts after the start', (t) => {
  t.is(progressWith(1000, [{ ...sidecar, state: { waiting: { reason: 'ImagePullBackOff' } } }]).is, 'pending');
  t.is(progressWith(1000, [{ name: 'db--seed', state: runningSince(1) }]).is, 'pending');
  t.is(progressWith(1000, [{ ...sidecar, restartCount: 1, state: runningSince(1) }], runningSince(2)).is, 'pending');
});

test('commands that together are too long for one argument are refused before a pod is created', (t) => {
  const workspace = workspaceWith({ config: { image: 'base', postCreateCommand: `: ${'x'.repeat(140_000)}` } });
  const progress = progressOf(observedWith(workspace, { volume: volumeWith(workspace, {}) }), at(0));
  t.like(progress, { how: 'terminal', cause: { reason: 'InvalidSpec' } });
  t.regex(progress.cause.message, /container dev .* 128 KiB/);
});

test("a refusal is permanent only if the server's own validation refused, whatever its text says", (t) => {
  const refusal = (code, status, message = 'no') => refusalFrom(new ApiError(code, message, status), 'PodRejected');
  const named = 'metadata.labels: Invalid value: "admission webhook"';
  t.true(refusal(422, { reason: 'Invalid', details: { causes: [{ field: 'metadata.labels' }] } }, named).isPermanent);
  t.true(refusal(400, { reason: 'BadRequest' }).isPermanent);
  t.like(refusal(400, {}), { reason: 'PodRejected', isPermanent: false });
  t.like(refusal(403, { reason: 'Forbidden' }, 'exceeded quota: a'), { reason: 'QuotaExceeded', isPermanent: false });
  for (const code of [401, 409, 429, 500]) t.throws(() => refusal(code, {}), { instanceOf: ApiError });
});

test('a task is started, is silent at first, keeps its error while it is retried, and gives its result', (t) => {
  const action = { do: 'work', task: 'id' };
  const running = { reason: 'Slow', message: 'Working.' };
  const wording = { running, failing: { reason: 'Broken', message: 'Cannot work' } };
  const outcome = (state, seconds) =>
    awaitTask(action, { tasks: new Map(state && [['id', state]]), since: at(0) }, wording, at(seconds));
  const startedAt = at(1);
  const cause = { reason: 'Broken', message: 'Cannot work: why' };
  t.deepEqual(outcome(undefined, 1), { step: action });
  t.deepEqual(outcome({ startedAt }, 1.1), { step: { do: 'wait', keepStatus: true, until: at(1.3) } });
  t.deepEqual(outcome({ startedAt }, 2), { step: { do: 'wait', cause: running } });
  t.deepEqual(outcome({ startedAt, endedAt: at(2), error: 'why' }, 2), { step: { do: 'wait', cause, until: at(3) } });
  t.deepEqual(outcome({ startedAt, endedAt: at(2), error: 'why' }, 3), { step: action });
  t.deepEqual(outcome({ startedAt, error: 'why' }, 3), { step: { do: 'wait', cause } });
  t.deepEqual(outcome({ startedAt, endedAt: at(4), result: '' }, 4), { result: '' });
});
