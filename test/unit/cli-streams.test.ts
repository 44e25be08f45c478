import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import test from 'ava';
import * as fc from 'fast-check';
import { Supervisor } from '../../src/cli/session/supervisor.ts';
import { inShell } from '../support/cli.ts';
import { folderWith } from '../support/files.ts';
import { berthPath } from '../support/process.ts';
import { forAll } from '../support/property.ts';

const berth = (...args) => [process.execPath, berthPath, ...args];

for (const command of ['crds', '--help', 'plan']) {
  test(`berth ${command} fails and says why if its output cannot be written`, async (t) => {
    const cwd = folderWith(t, { '.devcontainer.json': { image: 'node' } });
    const { code, stderr } = await inShell('"$@" >/dev/full', berth(command), { cwd });
    t.is(code, 1);
    t.regex(stderr, /^error: cannot write to standard output: ENOSPC: no space left on device.*\n$/);
  });
}

test('a file that takes only part of the last write is a failure', async (t) => {
  const cwd = folderWith(t);
  // The limit would cut the coverage report short too.
  const { code, stderr } = await inShell('ulimit -f 1; "$@" >out', berth('crds'), {
    cwd,
    env: { NODE_V8_COVERAGE: '' },
  });
  t.is(statSync(join(cwd, 'out')).size, 512);
  t.is(code, 1);
  t.regex(stderr, /^error: cannot write to standard output: EFBIG/);
});

test('output to something that Node has no stream for is not discarded', async (t) => {
  const { code, stderr } = await inShell('"$@" 1<.', berth('crds'));
  t.is(code, 1);
  t.regex(stderr, /^error: cannot write to standard output: EBADF/);
});

test('a closed pipe ends a command quietly, with the exit code of SIGPIPE', async (t) => {
  for (const command of ['crds', '--help']) {
    const child = spawn(process.execPath, [berthPath, command]);
    child.stdout.destroy();
    t.deepEqual(await Promise.all([once(child, 'exit'), child.stderr.toArray()]), [[141, null], []]);
  }
});

test('an SFTP write fails if base64 does, although dd succeeds', async (t) => {
  const cwd = folderWith(t, { file: 'abcdef' });
  const writeAt = (setUp) =>
    inShell(`. "$1"; ${setUp}; write_at "$2" 2 ${btoa('XY')}`, [resolve('src/cli/ssh/files.sh'), join(cwd, 'file')]);
  t.like(await writeAt('base64() { return 137; }'), { code: 1 });
  t.like(await writeAt('true'), { code: 0 });
  t.is(readFileSync(join(cwd, 'file'), 'utf8'), 'abXYef');
});

/** Runs a command under the supervisor with this machine's shell, in the place of a session. */
async function supervise(command) {
  const supervisor = new Supervisor();
  const [program, ...args] = supervisor.wrap(command);
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += supervisor.filterStderr(chunk).toString();
    if (supervisor.trailer?.holderPid) process.kill(supervisor.trailer.holderPid, 'SIGKILL');
  });
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  return { supervisor, code, stdout, stderr };
}

test('the supervisor passes on any arguments, however long, and adds no variable', async (t) => {
  const words = [
    '',
    'a b',
    "it's",
    '$HOME `id` \\',
    '\n# line\n',
    '*',
    '~',
    'a=b',
    '☃😀'.repeat(15_000),
    "'".repeat(60_000),
  ];
  const { stdout } = await supervise(['sh', '-c', 'printf "%s\\0" "$@"; env | grep -c "^_[0-9a-z]"', 'sh', ...words]);
  t.deepEqual(stdout.split('\0'), [...words, '0\n']);
});

test("the supervisor reports the command's exit code, also after a signal, and adds nothing to stderr", async (t) => {
  for (const [script, expected] of Object.entries({ true: 0, 'exit 99': 99, 'exit 255': 255, 'kill -9 $$': 137 })) {
    const { supervisor, code, stderr } = await supervise(['sh', '-c', `printf warning >&2; ${script}`]);
    t.is(stderr, 'warning');
    t.is(supervisor.exitCode(code), expected);
    t.throws(() => supervisor.exitCode(0), { message: /lost its connection to the node/ });
  }
});

test('the trailer is removed from any stderr, however that is split into chunks', async (t) => {
  const bytes = fc.array(fc.constantFrom(1, 0, 0x30, 0x61, 0xff)).map((numbers) => Buffer.from(numbers));
  const sizes = fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 1 });
  await forAll(t, [bytes, bytes, fc.nat(255), sizes], (before, after, exitCode, chunkSizes) => {
    const supervisor = new Supervisor();
    const [, id, finished] = /_trailer=(\w+) _finished=(\d+)/.exec(supervisor.wrap(['true']).join());
    const stderr = Buffer.concat([before, Buffer.from(`\x01${id}${String(exitCode).padStart(3, '0')}0000000`), after]);
    const passed = [];
    for (let at = 0; at < stderr.length;) {
      const end = at + chunkSizes[passed.length % chunkSizes.length];
      passed.push(supervisor.filterStderr(stderr.subarray(at, end)));
      at = end;
    }
    return (
      Buffer.concat(passed).equals(Buffer.concat([before, after])) && supervisor.exitCode(Number(finished)) === exitCode
    );
  });
});
