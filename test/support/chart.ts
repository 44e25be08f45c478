/** The Helm chart, through the real Helm. */
import assert from 'node:assert/strict';
import { parseAllDocuments } from 'yaml';
import { run } from './process.ts';

export const chart = new URL('../../deploy/chart', import.meta.url).pathname;

/** Runs a Helm command on the release "berth". */
export function helm(command, namespace, values = {}, flags = []) {
  const args = [...command.split(' '), 'berth', chart, '--namespace', namespace, '--values', '-', ...flags];
  return run('helm', args, { input: JSON.stringify(values) });
}

export async function render(values, namespace = 'berth-system') {
  const { code, stdout, stderr } = await helm('template', namespace, values);
  assert.equal(code, 0, stderr);
  return parseAllDocuments(stdout).map((document) => document.toJS());
}

/** Installs or upgrades a release that serves only the world's namespace, and runs no pod. */
export async function installInto({ namespace }, values = {}) {
  const scope = { namespaces: [namespace], replicas: 0, ...values, cluster: { crds: false, ...values.cluster } };
  const { code, stderr } = await helm('upgrade --install', namespace, scope);
  assert.equal(code, 0, stderr);
}

/** Also removes the policies, which an uninstall keeps. */
export async function uninstallFrom({ namespace }) {
  await run('helm', ['uninstall', 'berth', '--namespace', namespace]);
  const kinds = 'validatingadmissionpolicies,validatingadmissionpolicybindings';
  await run('kubectl', [
    'delete',
    kinds,
    ...['history', 'volumes', 'watchers', 'workspaces'].map((name) => `berth-${namespace}-${name}`),
  ]);
}
