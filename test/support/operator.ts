import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { berthPath } from './process.ts';
import { until } from './wait.ts';

/** The operator sets V8 flags, so V8 would reject and overwrite the code that other commands have cached. */
const { NODE_COMPILE_CACHE } = process.env;
const ownCompileCache = NODE_COMPILE_CACHE && { NODE_COMPILE_CACHE: `${NODE_COMPILE_CACHE}/operator` };

/** A real `berth operator` process. */
export class Operator {
  /** Its log, one parsed line each. */
  lines = [];
  stderr = '';

  constructor(args, env = {}, [program, ...first] = [process.execPath, env.BERTH_TEST_PROGRAM ?? berthPath]) {
    this.child = spawn(program, [...first, 'operator', '--listen', '127.0.0.1:0', ...args], {
      env: { ...process.env, ...ownCompileCache, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    createInterface({ input: this.child.stdout }).on('line', (line) => this.lines.push(JSON.parse(line)));
    this.child.stderr.on('data', (chunk) => (this.stderr += chunk));
    this.exited = once(this.child, 'close');
  }

  get url() {
    return this.lines.find(({ msg }) => msg === 'started').url;
  }

  /** Resolves with the nth line whose message matches. */
  logged(message, nth = 1) {
    const find = () => {
      const line = this.lines.filter(({ msg }) => msg.match(message))[nth - 1];
      if (!line && this.child.exitCode !== null) throw new Error(`the operator exited: ${this.stderr}`);
      return line;
    };
    return until(Object.assign(find, { toString: () => `the log line "${message}"` }), Boolean, { everyMs: 20 });
  }

  async health() {
    return (await fetch(`${this.url}/health`)).json();
  }

  /** Resolves with its exit code. */
  async stop(signal = 'SIGTERM') {
    this.child.kill(signal);
    this.child.kill('SIGCONT');
    return (await this.exited)[0];
  }
}
