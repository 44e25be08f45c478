import test from 'ava';
import * as fc from 'fast-check';
import { parseAllDocuments } from 'yaml';
import { resources } from '../../src/api/crd.ts';
import { milliseconds } from '../../src/api/duration.ts';
import { span, table } from '../../src/cli/output/table.ts';
import { findRetained, isUnusedFor } from '../../src/cli/volumes/inventory.ts';
import { nameFor } from '../../src/cli/workspace/checkout.ts';
import { needsWaking, progressTo } from '../../src/cli/workspace/progress.ts';
import { berth, run } from '../support/process.ts';
import { forAll } from '../support/property.ts';

test('--help loads no package but commander', async (t) => {
  const spy = `process.getBuiltinModule('module').registerHooks({
    load: (url, context, next) => (console.error(url), next(url, context)),
  })`;
  const { stdout, stderr } = await run(process.execPath, [
    '--import',
    `data:text/javascript,${encodeURIComponent(spy)}`,
    'src/cli/berth.ts',
    '--help',
  ]);
  t.regex(stdout, /Examples:/);
  t.deepEqual(
    [...new Set(stderr.match(/(?<=node_modules\/)[^/]+/g))].filter(
      (name) => !['commander', 'ipaddr.js'].includes(name),
    ),
    [],
  );
});

const byName = (a, b) => a.localeCompare(b);

test('crds prints the definition of every resource', async (t) => {
  const documents = parseAllDocuments((await berth(['crds'])).stdout).map((document) => document.toJS());
  t.deepEqual(
    documents.map(({ spec }) => spec.names.kind).sort(byName),
    resources.map(({ kind }) => kind).sort(byName),
  );
});

test('a mistake on the command line gets one line that says what to write', async (t) => {
  const cases = {
    'stop ../pods': /lower-case letters/,
    'wait A,b': /lower-case letters/,
    'forward api 70000': /from 1 to 65535/,
    'history job/a': /dc\/NAME or watcher\/NAME/,
    'wait --http http://a --tcp a:1': /cannot be used with/,
    'volumes prune --unused-for 30': /such as 500ms/,
    '--context prod operator': /operator takes no --context/,
  };
  for (const [line, message] of Object.entries(cases)) {
    const { code, stderr } = await berth(line.split(' '));
    t.is(code, 1, line);
    t.regex(stderr, /^error: .*\n$/);
    t.regex(stderr, message);
  }
});

test("exec and shell exit with 125 for a mistake, so that it is not taken for the command's exit code", async (t) => {
  const lines = ['exec Api -- true', 'shell api --unknown', 'exec --help'];
  const codes = await Promise.all(lines.map(async (line) => (await berth(line.split(' '))).code));
  t.deepEqual(codes, [125, 125, 0]);
});

test('a table keeps one line for each item, whatever the cells contain', async (t) => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '\r', '\x1B', '[2J', '\x07', '\x9B') });
  await forAll(t, [fc.array(text)], (items) => {
    const lines = table(items, { TEXT: (item) => item }).split('\n');
    return lines.length === items.length + 1 && !/\p{Cc}/u.test(lines.join(''));
  });
});

test('a formatted duration is never longer than the real one, nor under half of it', async (t) => {
  await forAll(
    t,
    [fc.integer({ min: 1000, max: 2e9 })],
    (ms) => milliseconds(span(ms)) <= ms && milliseconds(span(ms)) > ms / 2,
  );
  t.deepEqual([0, 61_000, 3_605_000].map(span), ['0s', '1m1s', '1h']);
});

test("a workspace is named after its repository's last part", (t) => {
  t.deepEqual(['https://h/team/My_App.git/', 'git@h:api.git', 'ssh://h/.dotfiles'].map(nameFor), [
    'my-app',
    'api',
    'dotfiles',
  ]);
  t.throws(() => nameFor('https://h/__.git'), { message: /--name/ });
});

test('a status from before an edit or a requested restart is not taken for the outcome', (t) => {
  const workspace = (status, annotations = {}) => ({
    metadata: { generation: 2, annotations },
    spec: {},
    status: { observedGeneration: 2, ...status },
  });
  const restart = { 'berth.dev/restart': 'new' };
  t.is(progressTo('running', workspace({ phase: 'running', observedGeneration: 1 })), 'pending');
  t.is(progressTo('running', workspace({ phase: 'failed' }, restart)), 'pending');
  t.is(progressTo('running', workspace({ phase: 'failed', observedRestart: 'new' }, restart)), 'failed');
  t.true(needsWaking(workspace({ phase: 'stopped', reason: 'Idle' })));
  t.false(needsWaking(workspace({ phase: 'stopped', reason: 'Idle' }, restart)));
});

test('a volume is retained only if nothing owns, names or mounts it', (t) => {
  const volume = (name, more) => ({
    metadata: { namespace: 'a', name, labels: { 'berth.dev/devcontainer': name }, ...more },
  });
  const all = [
    volume('free'),
    volume('named'),
    volume('mounted'),
    volume('shared'),
    volume('templated'),
    volume('pooled', { ownerReferences: [{ kind: 'DevContainerPool' }] }),
    volume('unlabelled', { labels: {} }),
  ];
  const devContainers = [
    { metadata: { namespace: 'a', name: 'named' }, spec: {} },
    { metadata: { namespace: 'b', name: 'free' }, spec: { workspaces: [{ claimName: 'free' }] } },
  ];
  const pods = [
    { metadata: { namespace: 'a' }, spec: { volumes: [{}, { persistentVolumeClaim: { claimName: 'mounted' } }] } },
  ];
  const projects = [{ metadata: { namespace: 'a' }, spec: { workspaces: [{ claimName: 'shared' }] } }];
  const pools = [{ metadata: { namespace: 'a' }, spec: { template: { workspaces: [{ claimName: 'templated' }] } } }];
  t.deepEqual(findRetained(all, { devContainers, pods, projects, pools }), [all[0]]);
  t.false(isUnusedFor(all[0], 1, new Date()));
});
