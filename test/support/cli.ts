/** Runs `berth` the way a person does: in a world's namespace, with a state folder of their own. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { join as commandLine } from 'shlex';
import { berth, berthPath, run } from './process.ts';
import { until } from './wait.ts';

export const userEnv = { XDG_STATE_HOME: mkdtempSync(join(tmpdir(), 'berth-state-')), BERTH_CONNECT_TIMEOUT: '1m' };

const wordsOf = (line) => (typeof line === 'string' ? line.split(' ') : line);

/** `line` is split at spaces unless it is an array. */
export function cli({ namespace }, line, options = {}) {
  return berth(['-n', namespace, ...wordsOf(line)], { ...options, env: { ...userEnv, ...options.env } });
}

export function cliWords({ namespace }, line) {
  return [process.execPath, berthPath, '-n', namespace, ...wordsOf(line)];
}

/** Runs a shell script, in which "$@" is the given program with its arguments. */
export function inShell(script, words, options = {}) {
  return run('/bin/sh', ['-c', script, 'sh', ...words], { ...options, env: { ...userEnv, ...options.env } });
}

/** Starts a program whose output the test reads while it runs. It is killed when the test ends. */
export function running(t, [program, ...args], env = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...userEnv, ...env } });
  const closed = once(child, 'close');
  const seen = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (chunk) => (seen[stream] += chunk));
  child.stdin.on('error', () => {});
  t.teardown(() => child.kill());
  return {
    child,
    seen,
    type: (text) => child.stdin.write(text),
    code: async () => (await closed)[0],
    /** Resolves with the match. */
    async prints(pattern) {
      const printed = () => seen.stdout + seen.stderr;
      return pattern.exec(await until(printed, (text) => pattern.test(text)));
    },
  };
}

/** Like `running`, but on a real terminal of 24 rows and 80 columns. */
export async function onTerminal(t, words, env) {
  const line = `stty rows 24 cols 80; tty; exec ${commandLine(words)}`;
  const program = running(t, ['script', '--quiet', '--return', '--command', line, '/dev/null'], {
    SHELL: '/bin/sh',
    TERM: 'xterm',
    CI: undefined,
    NO_COLOR: undefined,
    ...env,
  });
  const [device] = await program.prints(/\/dev\/pts\/\d+/);
  return {
    ...program,
    resize: (rows, columns) => running(t, ['stty', '-F', device, 'rows', `${rows}`, 'cols', `${columns}`]).code(),
  };
}
