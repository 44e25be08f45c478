/** Which tokens the HTTP API accepts, and on which connections. The node's address stands in for the pod network. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import test from 'ava';
import { Agent, fetch } from 'undici';
import { selfSigned } from '../../support/certificates.ts';
import { until } from '../../support/wait.ts';
import { client, sharedWorld } from '../../support/world.ts';

const host = process.env.BERTH_TEST_HOST;
const folder = mkdtempSync(`${tmpdir()}/berth-tls-`);

function renewCertificate() {
  const { cert, key } = selfSigned(`IP:${host}`);
  writeFileSync(`${folder}/tls.crt`, cert);
  writeFileSync(`${folder}/tls.key`, key);
  return cert;
}

const firstCertificate = renewCertificate();
const w = sharedWorld(test, { args: ['--listen', '0.0.0.0:0', '--tls-dir', folder, '--tls-listen', `${host}:0`] });
test.after.always(() => rmSync(folder, { recursive: true }));

const plain = (address) => w.operator.url.replace('0.0.0.0', address);
const tokenFor = (name) => w.token(name, [{ apiGroups: ['berth.dev'], resources: ['*'], verbs: ['*'] }]);

async function ask(origin, token, { method = 'GET', path = 'watchers', header = 'authorization', ca } = {}) {
  const init = { method, headers: { [header]: `Bearer ${token}` }, dispatcher: new Agent({ connect: { ca } }) };
  const response = await fetch(`${origin}/api/v1/namespaces/${w.namespace}/${path}`, init);
  return `${response.status} ${(await response.json()).error ?? ''}`.trim();
}

const stop = { method: 'POST', path: 'devcontainers/none/stop' };

test('plain HTTP serves /api only on the loopback address, and the health routes everywhere', async (t) => {
  const token = await tokenFor('plain');
  await until(async () => (await ask(plain('127.0.0.1'), token)) === '200');
  for (const options of [{}, stop, { header: 'berth-authorization' }])
    t.regex(await ask(plain(host), token, options), /^403 tokens must not cross the network unencrypted/);
  for (const path of ['healthz', 'health', 'metrics']) t.is((await fetch(`${plain(host)}/${path}`)).status, 200);
});

test("a person's token is refused, even an administrator's", async (t) => {
  const { token } = client.config.getCurrentUser();
  for (const options of [{}, stop])
    t.regex(await ask(plain('127.0.0.1'), token, options), /^401 admin is not a service account/);
});

test('TLS serves /api to the network, and a renewed certificate needs no restart', async (t) => {
  const token = await tokenFor('encrypted');
  const { tlsUrl } = await w.operator.logged('^started');
  await until(async () => (await ask(tlsUrl, token, { ca: firstCertificate })) === '200');
  t.is(await ask(tlsUrl, token, { ca: firstCertificate, header: 'berth-authorization' }), '200');
  t.regex(await ask(tlsUrl, token, { ...stop, ca: firstCertificate }), /^404 Berth serves no DevContainer none/);
  const ca = renewCertificate();
  t.is(await until(() => ask(tlsUrl, token, { ca }).catch(() => false)), '200');
});

test('a folder without a certificate stops the operator with one line', async (t) => {
  const operator = w.launch({ identity: 'second', args: ['--tls-dir', `${folder}/absent`] });
  t.is((await operator.exited)[0], 1);
  t.regex(operator.stderr, /^error: cannot use the TLS certificate in .*: check --tls-dir\n$/);
});
