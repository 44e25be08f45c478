/** Runs three replicas, and injects faults into them and into the servers that they depend on. */
import { setTimeout as sleep } from 'node:timers/promises';
import { devContainers } from '../../../src/api/devcontainer.ts';
import { leases } from '../../../src/kube/leadership.ts';
import { condition } from '../../support/invariants.ts';
import { until } from '../../support/wait.ts';
import { apiServerReady, crashPostgresql, killDaemon } from '../daemons.ts';

export class Faults {
  counts = { kills: 0, freezes: 0, databaseRestarts: 0, apiServerRestarts: 0 };
  /** The stderr of replicas that exited by themselves although the cluster answered. */
  crashes = [];
  #replicas = new Map();
  #launched = 0;
  #isOver = false;

  constructor(w, random) {
    Object.assign(this, { w, random });
    for (let count = 0; count < 3; count++) this.#launch();
  }

  async leader() {
    const find = async () => {
      const spec = (await this.w.get(leases, 'berth').catch(() => undefined))?.spec;
      const holder = this.#replicas.get(spec?.holderIdentity);
      const said = holder?.lines.findLast(({ msg }) => /^leading|^lost the Lease/.test(msg));
      return said?.msg === 'leading' && Date.now() - Date.parse(spec.renewTime) < 2000 && holder;
    };
    return until(find, Boolean, { timeoutMs: 180_000, everyMs: 100 });
  }

  /** Kills or freezes the leader. Every fifth time the database is down too, and every tenth the API server. */
  async inject(round) {
    const { between, oneIn } = this.random;
    const [isKill, keepsName, frozenMs] = [oneIn(2), oneIn(3), between(1000, 9000)];
    const [calmMs, outageMs, leadMs] = [between(500, 3000), between(3000, 12_000), between(1500, 3000)];
    const leader = await this.leader();
    await sleep(calmMs);
    const outages = round % 5 === 2 ? [this.#restartDatabase(outageMs)] : [];
    if (outages.length > 0) await sleep(leadMs);
    if (round % 20 === 7 || round % 20 === 14) outages.push(this.#restartApiServer());
    if (isKill) {
      this.counts.kills++;
      await Object.assign(leader, { keepsName }).stop('SIGKILL');
    } else {
      this.counts.freezes++;
      leader.child.kill('SIGSTOP');
      await sleep(frozenMs);
      leader.child.kill('SIGCONT');
    }
    await Promise.all(outages);
    if (round % 5 === 2) await this.#caughtUp();
  }

  /** Without this the outage could outlast every replica, and Berth does not promise to lose nothing then. */
  #caughtUp() {
    const isCaughtUp = async () => {
      const { store } = await (await this.leader()).health();
      return store === 'connected' && !(await this.w.list(devContainers)).some((it) => condition(it, 'Recorded'));
    };
    return until(() => isCaughtUp().catch(() => false), Boolean, { timeoutMs: 300_000, everyMs: 1000 });
  }

  end() {
    this.#isOver = true;
  }

  async #restartDatabase(outageMs) {
    const { database } = this.w;
    this.counts.databaseRestarts++;
    await crashPostgresql(database);
    await database.down();
    await sleep(outageMs);
    await database.up();
  }

  async #restartApiServer() {
    this.counts.apiServerRestarts++;
    (await killDaemon('apiserver'))();
    await apiServerReady();
  }

  /** A replica comes back as a restarted container does, under its name, or as a new pod does, under another. */
  #launch(identity = `replica-${++this.#launched}`) {
    const replica = this.w.launch({ identity });
    this.#replicas.set(identity, replica);
    void replica.exited.then(async ([code]) => {
      this.#replicas.delete(identity);
      if (code && !/cannot use the cluster|lacks the CRDs/.test(replica.stderr))
        this.crashes.push(`crash: ${replica.stderr}`);
      if (code) await sleep(2000);
      if (!this.#isOver) this.#launch(code || replica.keepsName ? identity : undefined);
    });
  }
}
