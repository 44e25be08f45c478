/** The berth command reads the history under the chart's roles and policies, and no credential reaches the operator. */
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import test from 'ava';
import { parse } from 'yaml';
import { historyRequests } from '../../../src/api/history-request.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { loadKubeConfig } from '../../../src/kube/config.ts';
import { pathOf } from '../../../src/kube/objects.ts';
import { createRecipient } from '../../../src/server/encryption.ts';
import { ApiProxy } from '../../support/api-proxy.ts';
import { installInto, uninstallFrom } from '../../support/chart.ts';
import { cli, cliWords, running } from '../../support/cli.ts';
import { serve } from '../../support/target.ts';
import { issuedCertificate, kubeconfigOf, viaPlugin } from '../../support/users.ts';
import { until } from '../../support/wait.ts';
import { client, kind, World } from '../../support/world.ts';

const w = new World();
const apiGroup = 'rbac.authorization.k8s.io';
const [mayRequest] = parse(/```yaml\n(.*?)```/s.exec(readFileSync('docs/security.md', 'utf8'))[1]);
const mayGetMine = { apiGroups: ['berth.dev'], resources: ['devcontainers'], resourceNames: ['mine'], verbs: ['get'] };
const clientOf = (token) => new KubeClient(loadKubeConfig({ kubeconfig: kubeconfigOf(w, { token }) }));
const as = (user, line) => cli(w, line, { env: { KUBECONFIG: kubeconfigOf(w, user) } });

/** A TCP proxy that records both directions. */
async function recorderTo(port) {
  const recorder = { traffic: '' };
  recorder.server = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    for (const socket of [near, far]) {
      socket.on('data', (chunk) => (recorder.traffic += chunk));
      socket.on('error', () => {}).on('close', () => [near, far].forEach((it) => it.destroy()));
    }
    near.pipe(far).pipe(near);
  });
  await once(recorder.server.listen(0, '127.0.0.1').unref(), 'listening');
  return Object.assign(recorder, { url: `http://127.0.0.1:${recorder.server.address().port}` });
}

async function request(user, path, metadata = {}) {
  const recipient = await createRecipient();
  const object = { metadata: { generateName: 'test-', ...metadata }, spec: { path, publicKey: recipient.publicKey } };
  return { recipient, object: await user.create(historyRequests, w.namespace, object) };
}

const outcomeOf = (creating) =>
  creating.then(
    () => 'allowed',
    ({ message }) => message,
  );

let apiProxy, toCluster, toOperator, viewer, narrow;

test.before(async () => {
  await World.create({}, w);
  // The operator reaches the cluster without TLS, so the recorder can read all that it sends and receives.
  apiProxy = await ApiProxy.start();
  const { port } = apiProxy.server.address();
  toCluster = await recorderTo(port);
  const { KUBECONFIG } = apiProxy.env;
  writeFileSync(KUBECONFIG, readFileSync(KUBECONFIG, 'utf8').replace(`http://127.0.0.1:${port}`, toCluster.url));
  await Promise.all([installInto(w), w.start({ env: apiProxy.env })]);
  toOperator = await recorderTo(Number(new URL(w.operator.url).port));

  viewer = await w.token('viewer');
  narrow = await w.token('narrow', [mayRequest, mayGetMine]);
  await w.create(kind(`${apiGroup}/v1`, 'RoleBinding'), 'view', {
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'view' },
    subjects: [
      { kind: 'ServiceAccount', name: 'viewer' },
      { apiGroup, kind: 'Group', name: 'team' },
    ],
  });
  for (const name of ['mine', 'theirs']) await w.devContainer(name, { state: 'stopped' });
  await Promise.all([w.phase('mine', 'stopped'), w.phase('theirs', 'stopped')]);
  // Roles and policies take a moment to come into force.
  const [viewing, narrowed] = [clientOf(viewer), clientOf(narrow)];
  await until(async () => (await outcomeOf(request(viewing, 'watchers'))) === 'allowed');
  await until(async () => /may not list/.test(await outcomeOf(request(narrowed, 'watchers'))));
});

test.after.always(async (t) => {
  await uninstallFrom(w);
  await w.close(t);
  apiProxy.close();
});

test('with the role view and any way of logging in, a user reads the history, and the operator sees no credential', async (t) => {
  const { cert, key } = await issuedCertificate('/CN=ann/O=other/O=team');
  const users = [
    { token: viewer },
    viaPlugin({ token: viewer }),
    { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) },
    viaPlugin({ clientCertificateData: cert, clientKeyData: key }),
  ];
  for (const user of users) {
    const { stdout, stderr } = await as(user, `history mine --url ${toOperator.url} --api-role any`);
    t.regex(stdout, /^SEQ .*\n1 .* discovered .*\n2 .* stopped .* StopRequested .*\n$/, stderr);
  }

  const env = { KUBECONFIG: kubeconfigOf(w, { token: viewer }), BERTH_URL: toOperator.url };
  await w.watcher('gate', { http: { url: (await serve(t, (count) => (count < 4 ? 503 : 200))).url } });
  await w.verdict('gate');
  t.deepEqual((await cli(w, 'wait gate', { env })).stderr.match(/#\d+/g), ['#1', '#2', '#3', '#4']);
  const [page] = await running(t, cliWords(w, 'dashboard --print'), env).prints(/http:\S+/);
  await until(async () => /aria-label="notYet, notYet, notYet, met"/.test(await (await fetch(page)).text()));

  t.is(toOperator.traffic, '');
  t.regex(toCluster.traffic, /watchers\/gate\/attempts/);
  for (const secret of [viewer, cert.split('\n')[1], key.split('\n')[1]]) t.false(toCluster.traffic.includes(secret));
  t.notRegex(toCluster.traffic, /tokenreviews/);
});

test('whoever may create a HistoryRequest reads no more than their rights on the objects allow', async (t) => {
  t.like(await as({ token: narrow }, 'history mine'), { code: 0 });
  const user = `system:serviceaccount:${w.namespace}:narrow`;
  t.like(await as({ token: narrow }, 'history theirs'), {
    code: 1,
    stdout: '',
    stderr: `error: ${user} may not get devcontainers.berth.dev in the namespace ${w.namespace}\n`,
  });
  const narrowed = clientOf(narrow);
  for (const [path, refusal] of Object.entries({
    devcontainers: /may not list devcontainers/,
    'devcontainers/theirs/transitions': /may not get devcontainers/,
    'watchers/mine/attempts': /may not get watchers/,
    'devcontainers/mine/../theirs': /write health, or a history route/,
    'devcontainers/mine/stop': /write health, or a history route/,
  })) {
    t.regex(await outcomeOf(request(narrowed, path)), refusal, path);
  }

  const { object } = await request(narrowed, 'devcontainers/mine');
  await t.throwsAsync(w.patch(historyRequests, object.metadata.name, { spec: { path: 'devcontainers/theirs' } }), {
    message: /cannot be changed/,
  });
});

test("a viewer can neither list others' requests nor use one to block a deletion", async (t) => {
  const viewing = clientOf(viewer);
  await t.throwsAsync(viewing.json({ path: pathOf(historyRequests, w) }), { code: 403 });
  const { uid } = (await client.get(kind('v1', 'Namespace'), { name: w.namespace })).metadata;
  const owner = { apiVersion: 'v1', kind: 'Namespace', name: w.namespace, uid };
  for (const metadata of [{ finalizers: ['example.com/hold'] }, { ownerReferences: [owner] }])
    t.regex(await outcomeOf(request(viewing, 'health', metadata)), /cannot have finalizers or owners/);
});

test('only the author of a request can read the response in it', async (t) => {
  const { object, recipient } = await request(client, 'devcontainers/theirs');
  const { status } = await w.until(historyRequests, object.metadata.name, (it) => it.status.response);
  t.like(await recipient.decrypt(status.response), { status: 200, body: { name: 'theirs', phase: 'stopped' } });
  await t.throwsAsync((await createRecipient()).decrypt(status.response), { code: 'ERR_JWE_DECRYPTION_FAILED' });
});

test('a namespace that does not exist is named as the cause', async (t) => {
  t.regex((await cli({ namespace: 'gone' }, 'history')).stderr, /^error: the namespace gone does not exist/);
});
