/** What `npm start` shows. `start.sh` has started the cluster and pointed KUBECONFIG at it. */
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { styleText } from 'node:util';

const { BERTH_KUBECTL, BERTH_ENTER } = process.env;
// A cluster that the user named may hold other things, so there the demo uses a namespace of its own.
const namespace = BERTH_ENTER ? 'default' : `berth-demo-${randomBytes(3).toString('hex')}`;
const folder = mkdtempSync(join(tmpdir(), 'berth-demo-'));
const logPath = join(folder, 'operator.log');

const interrupted = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupted.abort());

function heading(text: string): void {
  console.log(`\n${styleText('bold', text)}`);
}

function kubectlQuietly(...args: string[]): string {
  return execFileSync('kubectl', ['--namespace', namespace, ...args], { encoding: 'utf8' }).trim();
}

/** Runs a command as the user would type it. */
async function show(program: 'kubectl' | 'berth', ...args: string[]): Promise<void> {
  console.log(styleText('dim', `$ ${program} ${args.join(' ')}`));
  const [file, ...first] = program === 'berth' ? [process.execPath, 'src/cli/berth.ts'] : [program];
  const child = spawn(file!, [...first, ...args, '--namespace', namespace], {
    stdio: ['ignore', 'inherit', 'inherit'],
    signal: interrupted.signal,
  });
  const [code] = await once(child, 'close');
  if (code !== 0)
    throw new Error(
      `${program} failed; the operator's log follows\n${execFileSync('tail', [logPath], { encoding: 'utf8' })}`,
    );
}

/** Resolves once the operator leads, and prints each transition and verdict from then on. */
function startOperator(): Promise<void> {
  const scope = ['--lease-namespace', namespace, ...(BERTH_ENTER ? [] : ['--namespaces', namespace])];
  const flags = [
    ...scope,
    '--listen',
    BERTH_ENTER ? '127.0.0.1:8080' : '127.0.0.1:0',
    '--database-url',
    `file:${join(folder, 'berth.db')}`,
  ];
  const operator = spawn(process.execPath, ['src/cli/berth.ts', 'operator', ...flags], {
    stdio: ['ignore', 'pipe', 'inherit'],
    signal: interrupted.signal,
  });
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  operator.on('error', reject).on('close', () => {
    reject(new Error('the operator did not start'));
    interrupted.abort();
  });
  operator.stdout.pipe(createWriteStream(logPath));
  createInterface({ input: operator.stdout }).on('line', (line) => {
    const entry = JSON.parse(line) as Record<string, string>;
    if (entry.msg === 'leading') resolve();
    if (entry.msg === 'transition' || entry.msg === 'verdict') {
      console.log(styleText('cyan', `  ${entry.kind} ${entry.name}: ${entry.phase} (${entry.reason})`));
    }
  });
  return promise;
}

async function demonstrate(): Promise<void> {
  heading('Installing the CRDs, and starting the operator on SQLite');
  execFileSync('scripts/lib/with-crds.sh');
  if (!BERTH_ENTER) kubectlQuietly('create', 'namespace', namespace);
  await startOperator();

  heading('A DevContainer starts, and a Watcher verifies something inside it');
  await show('kubectl', 'apply', '-f', 'examples/hello.yaml');
  await show('kubectl', 'wait', '--for=condition=Ready', '--timeout=5m', '-f', 'examples/hello.yaml');
  await show('kubectl', 'get', 'devcontainers,watchers');

  heading('What the database recorded');
  await show('berth', 'history', 'devcontainer/hello');
  await show('berth', 'history', 'watcher/hello');

  const kubectl = BERTH_ENTER ? BERTH_KUBECTL : `${BERTH_KUBECTL} --namespace ${namespace}`;
  heading('It is yours now. In another terminal:');
  const berth = `${BERTH_ENTER || `env KUBECONFIG=${process.env.KUBECONFIG}`} ${process.execPath} ${process.cwd()}/src/cli/berth.ts${BERTH_ENTER ? '' : ` -n ${namespace}`}`;
  console.log(`  alias kubectl='${kubectl}'
  alias berth='${berth}'${BERTH_ENTER ? `\n  alias in-cluster='${BERTH_ENTER}'` : ''}
  kubectl exec -it hello -- sh
  kubectl patch dc hello --type merge -p '{"spec": {"state": "paused"}}'
  kubectl apply -f ${process.cwd()}/examples/watchers
  berth resume hello
  ${`${BERTH_ENTER ?? ''} tail -f ${logPath}`.trim()}

Ctrl-C removes everything.`);
  if (!interrupted.signal.aborted) await once(interrupted.signal, 'abort');
}

try {
  await demonstrate();
} catch (error) {
  if (!interrupted.signal.aborted || (error as Error).name !== 'AbortError') {
    console.error(`berth: ${(error as Error).message}`);
    process.exitCode = 1;
  }
} finally {
  interrupted.abort();
  if (!BERTH_ENTER) kubectlQuietly('delete', 'namespace', namespace, '--ignore-not-found', '--wait=false');
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
}
