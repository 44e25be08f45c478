/** A second throwaway cluster, for a test that installs Berth for all namespaces. Tests drive it through a shell. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { writeFiles } from './files.ts';
import { run } from './process.ts';

export class OwnCluster {
  async start() {
    // It lasts until its input ends, so it cannot outlive the test.
    const script = 'echo "$CLUSTER_DIR $CLUSTER_REGISTRY $BERTH_TEST_POSTGRES_URL" && cat';
    this.child = spawn('scripts/cluster.sh', ['scripts/postgres.sh', 'sh', '-c', script], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.exited = once(this.child, 'exit');
    const { value } = await createInterface(this.child.stdout)[Symbol.asyncIterator]().next();
    assert.ok(value, 'the cluster did not start');
    [this.folder, this.baseLayers, this.postgresUrl] = value.split(' ');
  }

  async stop() {
    this.child.stdin.end();
    await this.exited;
  }

  /** Runs a line of bash inside, and resolves whatever its exit code. */
  try(line, options?) {
    return run(`${this.folder}/enter`, ['bash', '-euo', 'pipefail', '-c', line], options);
  }

  /** Resolves with the output of a line that has to succeed. */
  async sh(line, options?) {
    const { code, stdout, stderr } = await this.try(line, options);
    assert.equal(code, 0, `${line}\n${stdout.slice(-2000)}\n${stderr.slice(-4000)}`);
    return stdout.trim();
  }

  /** Creates the folder `$TMPDIR/NAME`, and returns a path to it that is valid inside and outside the cluster. */
  write(name, files) {
    return writeFiles(`${this.folder}/tmp/${name}`, files);
  }

  /** The URL at which pods reach the cluster's PostgreSQL, which itself listens only on loopback. */
  async sharePostgres() {
    const url = new URL(this.postgresUrl);
    const relay = `busybox nc -ll -p 5432 -e busybox nc 127.0.0.1 ${url.port}`;
    await this.sh(`setsid --fork ${relay} </dev/null &>/dev/null`);
    return Object.assign(url, { host: `${process.env.BERTH_TEST_HOST}:5432` }).href;
  }

  async get(what) {
    return JSON.parse(await this.sh(`kubectl get ${what} --output json`));
  }

  apply(object) {
    return this.sh('kubectl apply --filename -', { input: JSON.stringify(object) });
  }
}
