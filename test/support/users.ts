/** Kubeconfigs of tenants, in each way of logging in. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './wait.ts';
import { client, kind } from './world.ts';

/** The path of a kubeconfig for this user, whose context has the world's namespace. */
export function kubeconfigOf({ namespace }, user, changes = {}) {
  const { server, caData, caFile } = client.config.getCurrentCluster();
  const cluster = { server, 'certificate-authority-data': caData, 'certificate-authority': caFile, ...changes };
  const path = join(mkdtempSync(join(tmpdir(), 'berth-user-')), 'kubeconfig');
  const config = {
    'current-context': 'tenant',
    contexts: [{ name: 'tenant', context: { cluster: 'here', user: 'tenant', namespace } }],
    clusters: [{ name: 'here', cluster }],
    users: [{ name: 'tenant', user }],
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** A user whose token or certificate comes from a program. */
export function viaPlugin(status) {
  const apiVersion = 'client.authentication.k8s.io/v1';
  return {
    exec: { apiVersion, command: 'echo', args: [JSON.stringify({ apiVersion, kind: 'ExecCredential', status })] },
  };
}

/** A client certificate that the cluster itself has issued, for a subject such as `/CN=ann/O=team`. */
export async function issuedCertificate(subject) {
  const args = 'req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -'.split(' ');
  const pem = execFileSync('openssl', [...args, '-subj', subject], { stdio: 'pipe' }).toString();
  const split = pem.indexOf('-----BEGIN CERTIFICATE');
  const requests = kind('certificates.k8s.io/v1', 'CertificateSigningRequest');
  const created = await client.create(requests, undefined, {
    metadata: { generateName: 'test-' },
    spec: {
      request: btoa(pem.slice(split)),
      signerName: 'kubernetes.io/kube-apiserver-client',
      usages: ['client auth'],
    },
  });
  const path = `/apis/certificates.k8s.io/v1/certificatesigningrequests/${created.metadata.name}/approval`;
  await client.json({
    method: 'PUT',
    path,
    body: { ...created, status: { conditions: [{ type: 'Approved', status: 'True' }] } },
  });
  const certificate = await until(async () => (await client.get(requests, created.metadata)).status.certificate);
  return { cert: atob(certificate), key: pem.slice(0, split) };
}
