/** A transfer either arrives whole, or does not exit with 0. */
import { createHash, randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { pods } from '../../src/kube/objects.ts';
import { ApiProxy } from '../support/api-proxy.ts';
import { cli, cliWords, inShell, running, userEnv } from '../support/cli.ts';
import { run } from '../support/process.ts';
import { until } from '../support/wait.ts';
import { sharedWorld } from '../support/world.ts';

const w = sharedWorld(test);
// For the berth that ssh starts.
Object.assign(process.env, userEnv);

const cwd = mkdtempSync(join(tmpdir(), 'berth-transfers-'));
const small = randomBytes(2 ** 20);
const large = randomBytes(24 * 2 ** 20);
const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const remoteSha256 = async (path) => (await w.sh('api', `sha256sum <${path}; rm ${path}`)).split(' ')[0];
const exec = (script, ...flags) => cliWords(w, ['exec', 'api', ...flags, '--', 'sh', '-c', script]);
const ssh = (script) => ['ssh', '-F', join(cwd, 'config'), 'api.berth', script];
const send = ([program, ...args], input) => run(program, args, { input });
const hasEnded = (command) => until(async () => !(await w.sh('api', 'ps')).includes(command));

test.serial.before(async () => {
  const [{ stdout }] = await Promise.all([cli(w, 'ssh-config'), w.running('api')]);
  writeFileSync(join(cwd, 'config'), stdout);
});
test.after.always(() => rmSync(cwd, { recursive: true }));

/** A way to the cluster that gives the test the socket of each exec and port-forward. */
async function interceptStreams(t) {
  const proxy = await ApiProxy.start();
  t.teardown(() => proxy.close());
  const sockets = [];
  proxy.intercept = async ({ path }, forward) => {
    const answer = await forward();
    return /\/(exec|portforward)$/.test(path) ? (socket) => answer(sockets[sockets.push(socket) - 1]) : answer;
  };
  return { env: proxy.env, sockets };
}

for (const [name, command, input] of [
  ['exec with cat', () => exec('exec cat >upload'), large],
  ['exec with dd', () => cliWords(w, 'exec api -- dd of=upload'), small],
  ['exec with a command that closes stderr', () => exec('exec 2>&-; cat >upload; true'), small],
  ['ssh with cat', () => ssh('cat >/workspaces/api/upload'), large],
] as const) {
  test.serial(`${name} uploads all of its input`, async (t) => {
    t.like(await send(command(), input), { code: 0 });
    t.is(await remoteSha256('/workspaces/api/upload'), sha256(input));
  });
}

test.serial('a command that leaves megabytes of input unread keeps its output and exit code', async (t) => {
  t.deepEqual(await send(exec('sleep 0.3; echo enough; exit 3'), large), { code: 3, stdout: 'enough\n', stderr: '' });
  t.like(await inShell('yes | "$@"', exec('head -n 1')), { code: 0, stdout: 'y\n' });
});

test.serial(
  'the connection stays open until a slow reader has all output, although the command has exited',
  async (t) => {
    const download = running(t, exec('head -c 1000000 /dev/zero; touch /tmp/written'));
    download.child.stdin.end();
    download.child.stdout.pause();
    // Otherwise the runtime closes the connection now, and drops its buffers when the API server next pings it.
    await until(async () => /written\n[^]* sleep 600\n/.test(await w.sh('api', 'ls /tmp; ps; echo end')));
    download.child.stdout.resume();
    t.is(await download.code(), 0);
    t.is(download.seen.stdout.length, 1_000_000);
    await hasEnded('sleep 600');
  },
);

test.serial('a terminal delivers output after the input has ended', async (t) => {
  t.like(await send(exec('sleep 0.3; echo late', '--tty'), ''), { code: 0, stdout: 'late\r\n' });
});

test.serial('input that cannot be read fails the command, which never sees a normal end of input', async (t) => {
  for (const [redirect, cause] of Object.entries({ '<.': 'EISDIR', '0>write-only': 'EBADF' })) {
    const { code, stderr } = await inShell(`"$@" ${redirect}`, exec('cat >part && touch complete'), { cwd });
    t.is(code, 125);
    t.regex(stderr, new RegExp(`^error: cannot read standard input: ${cause}`));
  }
  await hasEnded('touch complete');
  t.is(await w.sh('api', 'ls /workspaces/api/complete 2>/dev/null; true'), '');
  // This is how nohup leaves the input.
  t.like(await inShell('"$@" 0>/dev/null', exec('wc -c')), { code: 0, stdout: '0\n' });
});

test.serial('exec fails, says why and ends the command if its output cannot be written', async (t) => {
  const [short, endless, onStderr] = await Promise.all([
    inShell('"$@" >/dev/full', exec('echo short')),
    inShell('"$@" >/dev/full', exec('yes unwritten')),
    inShell('"$@" 2>/dev/full', exec('echo warning >&2')),
  ]);
  t.deepEqual([short.code, endless.code, onStderr.code], [125, 125, 125]);
  for (const { stderr } of [short, endless]) t.regex(stderr, /^error: cannot write to standard output: ENOSPC.*\n$/);
  await hasEnded('yes unwritten');
});

test.serial('a message that cannot be written to stderr is a failure too', async (t) => {
  t.like(await inShell('"$@" 2>/dev/full', cliWords(w, 'list -l no=match')), { code: 1 });
});

test.serial('ssh fails and says why if its output cannot be written, and is quiet about a closed pipe', async (t) => {
  const [short, endless, piped] = await Promise.all([
    inShell('"$@" >/dev/full', ssh('echo short')),
    inShell('"$@" >/dev/full', ssh('yes unwritten')),
    inShell('{ "$@"; echo "exit code $?" >&2; } | head -n 1', ssh('yes unwritten')),
  ]);
  for (const result of [short, endless])
    t.like(result, { code: 125, stderr: 'berth: ssh cannot write to its standard output; is the disk full?\n' });
  t.like(piped, { stdout: 'unwritten\n', stderr: 'exit code 141\n' });
  await hasEnded('yes unwritten');
});

test.serial('scp uploads a whole file, and fails if the workspace cannot store it', async (t) => {
  writeFileSync(join(cwd, 'file'), small);
  const scp = (path) => run('scp', ['-F', 'config', 'file', `api.berth:${path}`], { cwd });
  t.like(await scp('/tmp/file'), { code: 0 });
  t.is(await remoteSha256('/tmp/file'), sha256(small));
  t.like(await scp('/dev/full'), { code: 1 });
});

test.serial('exec does not believe the success that the API server reports when it loses the node', async (t) => {
  const { env, sockets } = await interceptStreams(t);
  const download = running(t, exec('echo first half; cat'), env);
  await download.prints(/first half/);
  // A binary WebSocket frame on the status channel.
  const status = Buffer.from('\x03{"status":"Success"}');
  sockets[0].end(Buffer.concat([Buffer.of(0x82, status.length), status]));
  t.is(await download.code(), 125);
  t.regex(download.seen.stderr, /lost the pod api .*: the API server lost its connection to the node/);
});

test.serial('a forwarded connection that breaks is reset, and one that the server ends is not', async (t) => {
  const { env, sockets } = await interceptStreams(t);
  await w.sh('api', 'echo page >/tmp/index.html; httpd -p 127.0.0.1:8000 -h /tmp');
  const forward = running(t, cliWords(w, 'forward api :8000'), env);
  const [, port] = await forward.prints(/127.0.0.1:(\d+)/);
  const whole = connect(Number(port), '127.0.0.1');
  whole.write('GET / HTTP/1.0\r\n\r\n');
  t.regex((await whole.toArray()).join(''), /page\n$/);

  const broken = connect(Number(port), '127.0.0.1');
  broken.write('GET / HT');
  await until(() => sockets.length === 3);
  sockets[2].end();
  await t.throwsAsync(broken.toArray(), { code: 'ECONNRESET' });
  await forward.prints(/port 8000: the connection to the pod broke/);
});

test.serial('a forwarded upload is closed only after a slow server has received it', async (t) => {
  const server = running(t, exec('nc -l -p 9000 -e sh -c "sleep 3; sha256sum >/tmp/sum"'));
  const forward = running(t, cliWords(w, 'forward api :9000'));
  const [, port] = await forward.prints(/127.0.0.1:(\d+)/);
  await until(async () => (await w.sh('api', 'netstat -ltn')).includes(':9000'));
  const upload = large.subarray(0, 8 * 2 ** 20);
  await connect(Number(port), '127.0.0.1').end(upload).toArray();
  t.is(await server.code(), 0);
  t.is(await w.sh('api', 'cut -c-64 /tmp/sum'), sha256(upload));
});

test.serial('an upload fails if the pod is deleted halfway', async (t) => {
  const uploads = [exec, ssh].map((command) => running(t, command('echo ready; exec cat >/tmp/half')));
  for (const upload of uploads) upload.type(small);
  await Promise.all(uploads.map((upload) => upload.prints(/ready/)));
  await w.delete(pods, 'api');
  for (const upload of uploads) t.not(await upload.code(), 0);
});
