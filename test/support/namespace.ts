/** The tests' client of the cluster, and a new namespace whose objects a test creates, edits and waits for. */
import { randomBytes } from 'node:crypto';
import { KubeClient } from '../../src/kube/client.ts';
import { loadKubeConfig } from '../../src/kube/config.ts';
import { pathOf, pods, volumes } from '../../src/kube/objects.ts';
import { Changes } from './changes.ts';
import { checkStatus } from './invariants.ts';
import { run } from './process.ts';
import { until } from './wait.ts';

export const client = new KubeClient(loadKubeConfig());

export function kind(apiVersion, name, plural = `${name.toLowerCase()}s`) {
  return { apiVersion, kind: name, plural };
}

const namespaces = kind('v1', 'Namespace');
const serviceAccounts = kind('v1', 'ServiceAccount');
const rbac = 'rbac.authorization.k8s.io';

export class Namespace {
  namespace = `test-${randomBytes(5).toString('hex')}`;
  #changes = new Changes(client, this.namespace);

  /** Resolves once pods can be created in it. */
  async createNamespace(labels) {
    await client.create(namespaces, undefined, { metadata: { name: this.namespace, labels } });
    await until(() => this.get(serviceAccounts, 'default'));
  }

  /**
   * Deleting a namespace takes the cluster some 200 requests. On the throwaway cluster it is enough to delete the pods,
   * unless a built-in controller would then stay busy, replacing them or retrying a volume.
   */
  async cleanUpNamespace() {
    this.#changes.close();
    const { namespace } = this;
    const owners = (await this.list(pods)).flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    const staysBusy =
      owners.some(({ apiVersion }) => !apiVersion.startsWith('berth.dev/')) ||
      (await this.list(volumes)).some(({ status }) => status.phase === 'Pending');
    if (staysBusy || !process.env.CLUSTER_DIR) {
      await client.json({ method: 'DELETE', path: pathOf(namespaces, { name: namespace }) });
    } else {
      await client.json({ method: 'DELETE', path: pathOf(pods, { namespace }), body: { gracePeriodSeconds: 0 } });
    }
  }

  create(type, name, content = {}) {
    return client.create(type, this.namespace, { ...content, metadata: { name, ...content.metadata } });
  }

  async get(type, name) {
    const object = await client.get(type, { namespace: this.namespace, name });
    if (object) checkStatus(object);
    return object;
  }

  async list(type, selection) {
    return (await client.list(type, { namespace: this.namespace, ...selection })).items;
  }

  patch(type, name, body, subresource = '') {
    const path = pathOf(type, { namespace: this.namespace, name }) + subresource;
    return client.json({ method: 'PATCH', path, body, contentType: 'application/merge-patch+json' });
  }

  annotate(type, name, annotations) {
    return this.patch(type, name, { metadata: { annotations } });
  }

  delete(type, name, body = {}) {
    return client.json({ method: 'DELETE', path: pathOf(type, { namespace: this.namespace, name }), body });
  }

  /** Resolves with the object once it passes the test. */
  until(type, name, passes, options) {
    const test = Object.assign((object) => object && passes(object), { toString: () => `${name}: ${String(passes)}` });
    return this.#watchUntil(type, name, test, options);
  }

  gone(type, name) {
    return this.#watchUntil(type, name, (object) => !object);
  }

  #watchUntil(type, name, passes, options?) {
    return until(() => this.get(type, name), passes, { nextChange: () => this.#changes.next(type, name), ...options });
  }

  kubectl(args, input) {
    return run('kubectl', ['--namespace', this.namespace, ...args], { input });
  }

  /** A token of a new service account that has these rules in the namespace. */
  async token(name, rules = []) {
    await this.create(serviceAccounts, name);
    await this.create(kind(`${rbac}/v1`, 'Role'), name, { rules });
    const binding = { roleRef: { apiGroup: rbac, kind: 'Role', name }, subjects: [{ kind: 'ServiceAccount', name }] };
    await this.create(kind(`${rbac}/v1`, 'RoleBinding'), name, binding);
    const path = `${pathOf(serviceAccounts, { namespace: this.namespace, name })}/token`;
    return (await client.json({ method: 'POST', path, body: { spec: {} } })).status.token;
  }
}
