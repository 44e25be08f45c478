import test from 'ava';
import { devContainers } from '../../src/api/devcontainer.ts';
import { pathOf } from '../../src/kube/objects.ts';
import { until } from '../support/wait.ts';
import { client, kind, sharedWorld } from '../support/world.ts';

const w = sharedWorld(test);

/** Posts verbs as somebody who may patch DevContainers and nothing else. */
async function patcher(name) {
  const token = await w.token(name, [{ apiGroups: ['berth.dev'], resources: ['devcontainers'], verbs: ['patch'] }]);
  const post = (path) => w.api(`devcontainers/${path}`, { token, method: 'POST' });
  await until(
    () => post('none/stop'),
    ({ status }) => status === 404,
  );
  return post;
}

test('the verbs take a workspace through its lifecycle, and a verb that the phase does not allow is refused', async (t) => {
  const post = await patcher('driver');
  await w.devContainer('tour', { state: 'stopped' });
  await w.phase('tour', 'stopped');
  t.deepEqual(await post('tour/pause'), {
    status: 400,
    body: { error: 'cannot pause tour: it is stopped, and must be running or degraded' },
  });
  for (const [verb, state] of Object.entries({ start: 'running', pause: 'paused', resume: 'running' })) {
    t.like(await post(`tour/${verb}`), { status: 200, body: { metadata: { name: 'tour' }, spec: { state } } });
    await w.phase('tour', state);
  }
  const restart = (await post('tour/restart')).body.metadata.annotations['berth.dev/restart'];
  await w.until(devContainers, 'tour', ({ status }) => status.observedRestart === restart);
  t.is((await post('tour/stop')).status, 200);
  await w.phase('tour', 'stopped');
  t.true((await w.history('tour')).includes('starting:RestartRequested'));
  for (const path of ['tour/explode', 'No_Such/stop', 'a%2Fb/stop']) t.is((await post(path)).status, 404, path);
});

test('start revives a failed workspace, also when several callers write at once', async (t) => {
  const post = await patcher('reviver');
  await w.devContainer('broken', { pod: { nodeSelector: { 'not a label': 'x' } } });
  await w.phase('broken', 'failed');
  const answers = await Promise.all([1, 2, 3].map(() => post('broken/start')));
  t.deepEqual(
    answers.filter(({ status }) => status !== 200 && status !== 400),
    [],
  );
  t.true(answers.some(({ status }) => status === 200));
  await until(async () => (await w.history('broken')).includes('starting:RestartRequested'));
});

test('a verb needs the right to patch, and admission policies see its caller', async (t) => {
  await w.devContainer('guarded', { state: 'stopped' });
  await w.phase('guarded', 'stopped');
  t.like(await w.api('devcontainers/guarded/start', { method: 'POST' }), { status: 403 });
  t.like(await w.api('devcontainers/guarded/start', { method: 'POST', token: 'forged' }), { status: 401 });

  const metadata = { name: w.namespace };
  const rule = { apiGroups: ['berth.dev'], apiVersions: ['*'], operations: ['UPDATE'], resources: ['devcontainers'] };
  const validations = [
    { expression: `!request.userInfo.username.endsWith('${w.namespace}:intern')`, message: 'not interns' },
  ];
  const admission = (name, plural) => kind('admissionregistration.k8s.io/v1', name, plural);
  for (const [type, spec] of [
    [
      admission('ValidatingAdmissionPolicy', 'validatingadmissionpolicies'),
      { matchConstraints: { resourceRules: [rule] }, validations },
    ],
    [admission('ValidatingAdmissionPolicyBinding'), { policyName: w.namespace, validationActions: ['Deny'] }],
  ]) {
    await client.create(type, undefined, { metadata, spec });
    t.teardown(() => client.json({ method: 'DELETE', path: pathOf(type, metadata) }));
  }
  const post = await patcher('intern');
  // A new policy takes a moment to be enforced, and restart is legal whatever an earlier request has done.
  const { status, body } = await until(
    () => post('guarded/restart'),
    (answer) => answer.status !== 200,
  );
  t.is(status, 403);
  t.regex(body.error, /not interns/);
});
