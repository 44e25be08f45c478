/** The users of a chaos run. They create a fleet, and then keep changing it. */
import pLimit from 'p-limit';
import { devContainers } from '../../../src/api/devcontainer.ts';
import { watchers } from '../../../src/api/watcher.ts';
import { pods } from '../../../src/kube/objects.ts';
import { hasCode } from '../../../src/kube/transport.ts';
import { until } from '../../support/wait.ts';

export class Users {
  edits = 0;
  #values = 0;
  #busy = new Map();

  constructor(w, witness, kubelet, random, size) {
    Object.assign(this, { w, witness, kubelet, random, longestWait: size['longest-wait'] });
    this.workspaces = Array.from({ length: size.devcontainers }, (_, index) => `box-${index}`);
    this.gates = Array.from({ length: size.watchers }, (_, index) => `gate-${index}`);
  }

  async createAll() {
    const limit = pLimit(4);
    await limit.map(this.workspaces, (name) => this.#createWorkspace(name));
    await limit.map(this.gates, (name) => this.w.watcher(name, this.#gate()));
  }

  /** Makes one edit at random. It may be refused, as while the API server is down. */
  edit() {
    const [name, edits] = this.random.oneIn(3) ? this.#ofWorkspace() : this.#ofGate();
    const chosen = this.random.oneOf(edits);
    if (this.#busy.has(name)) return;
    const editing = chosen().then(
      () => this.edits++,
      () => {},
    );
    this.#busy.set(
      name,
      editing.finally(() => this.#busy.delete(name)),
    );
  }

  done() {
    return Promise.all(this.#busy.values());
  }

  #ofWorkspace() {
    const { w, random } = this;
    const [name, value] = [random.oneOf(this.workspaces), String(++this.#values)];
    const states = ['running', 'running', 'running', 'paused', 'stopped'];
    const edits = [
      ...states.map((state) => () => w.patch(devContainers, name, { spec: { state } })),
      () => w.annotate(devContainers, name, { 'berth.dev/restart': value }),
      () => w.patch(devContainers, name, { spec: { env: [{ name: 'VALUE', value }] } }),
      () => w.delete(pods, name),
      async () => this.kubelet.crash(await w.get(pods, name)),
      () => this.#recreate(devContainers, name, () => this.#createWorkspace(name)),
    ];
    return [name, edits];
  }

  #ofGate() {
    const { w, random } = this;
    const [name, value, spec] = [random.oneOf(this.gates), String(++this.#values), this.#gate()];
    const edits = [
      () => w.patch(watchers, name, { spec }),
      () => w.patch(watchers, name, { spec }),
      () => w.annotate(watchers, name, { 'berth.dev/rerun': value }),
      () => w.patch(watchers, name, { spec: { evidence: { runId: value } } }),
      () => this.#recreate(watchers, name, () => w.watcher(name, spec)),
    ];
    return [name, edits];
  }

  #createWorkspace(name) {
    return this.w.devContainer(name, { maxRestarts: 100 });
  }

  #gate() {
    const { between, oneIn } = this.random;
    const target = { doneAt: oneIn(3) ? undefined : between(1, 8), delayMs: between(0, 1500) };
    const wait = {
      timeout: `${between(5, this.longestWait)}s`,
      interval: `${between(2, 5)}s`,
      maxAttempts: between(2, 10),
      successThreshold: between(1, 2),
    };
    return { http: { url: this.witness.url(++this.#values, target) }, wait };
  }

  /** Retries the creation, so that the fleet keeps its size. */
  async #recreate(kind, name, create) {
    await this.w.delete(kind, name).catch(() => {});
    await until(() => create().catch((error) => hasCode(error, 409)), Boolean, { everyMs: 500, timeoutMs: 300_000 });
  }
}
