import test from 'ava';
import * as fc from 'fast-check';
import { imageWith, plan } from '../../support/plans.ts';
import { forAll } from '../../support/property.ts';

const lines = ({ commands }) => commands.map(({ hook, processes }) => `${hook} ${processes[0].argv.at(-1)}`);

test('a bare image gets the defaults of the specification', (t) => {
  t.like(plan({}), {
    workspaceFolder: '/workspaces/app',
    remoteUser: undefined,
    overrideCommand: true,
    userEnvProbe: 'loginInteractiveShell',
    commands: [],
    notices: [],
  });
});

test('commands accumulate from the label, devcontainer.json and spec.config, ordered by hook', (t) => {
  const result = plan(
    { postStartCommand: 'f2', onCreateCommand: 'f1', updateContentCommand: '', postCreateCommand: null },
    { label: [{ id: 'tool', postStartCommand: 'l2' }, { onCreateCommand: 'l1' }], inline: { onCreateCommand: 'i1' } },
  );
  const [create, start] = ['onCreateCommand', 'postStartCommand'];
  t.deepEqual(lines(result), [`${create} l1`, `${create} f1`, `${create} i1`, `${start} l2`, `${start} f2`]);
  t.is(result.commands[3].feature, 'tool');
});

test('a string command runs in a shell, a list runs without one, and an object runs in parallel', (t) => {
  const { commands } = plan({ postCreateCommand: { a: 'x && y', b: ['x', '&&', 'y'], c: [] } });
  t.deepEqual(commands[0].processes, [
    { name: 'a', argv: ['/bin/sh', '-c', 'x && y'] },
    { name: 'b', argv: ['x', '&&', 'y'] },
  ]);
});

test('the last layer wins for single values, and for each variable separately', (t) => {
  const label = {
    remoteUser: 'a',
    containerUser: 'c',
    containerEnv: { A: '1', B: '1' },
    remoteEnv: { R: '1', S: '1' },
  };
  const result = plan({ containerEnv: { B: 2 }, remoteEnv: { R: null } }, { label, inline: { remoteUser: 'b' } });
  t.like(result, { remoteUser: 'b', dev: { user: 'c', env: { A: '1', B: '2' } }, remoteEnv: { R: null, S: '1' } });
  t.is(plan({ containerUser: 'c' }).remoteUser, 'c');
});

test('lists are merged without duplicates, and the last mount of a target wins', (t) => {
  const label = { forwardPorts: [80], capAdd: ['SYS_PTRACE'], mounts: ['source=old,target=/a/'], entrypoint: '/init' };
  const config = {
    forwardPorts: [80, 'db:5432'],
    capAdd: ['cap_sys_ptrace'],
    mounts: [{ source: 'new', target: '/a' }],
  };
  const { dev, entrypoints } = plan(config, { label, allowPrivileged: true });
  t.deepEqual(
    dev.ports.map(({ port }) => port),
    [80, 5432],
  );
  t.deepEqual(dev.capAdd, ['SYS_PTRACE']);
  t.deepEqual(dev.mounts, [{ type: 'volume', name: 'new', target: '/a', readOnly: false }]);
  t.deepEqual(entrypoints, ['/init']);
});

test('each host requirement is the highest of any layer, in binary units', async (t) => {
  const amount = fc.integer({ min: 1, max: 64 });
  await forAll(t, [amount, amount], (a, b) => {
    const label = { hostRequirements: { cpus: a, memory: `${a}gb` } };
    const { hostRequirements } = plan(
      { hostRequirements: { cpus: b, memory: `${b * 1024}MB`, storage: '1tb' } },
      { label },
    );
    t.deepEqual(hostRequirements, { cpus: Math.max(a, b), memory: Math.max(a, b) * 2 ** 30, storage: 2 ** 40 });
  });
  t.is(plan({ hostRequirements: { gpu: true } }).dev.limits.gpus, 1);
});

test('build paths are relative to devcontainer.json, and the context defaults to the folder of the Dockerfile', (t) => {
  const source = (config, options?) => plan({ image: undefined, ...config }, options).dev.source;
  t.like(source({ build: { dockerfile: '../ci/Dockerfile' } }).build, { dockerfile: 'ci/Dockerfile', context: 'ci' });
  t.like(source({ dockerFile: 'Old', context: '..' }).build, { dockerfile: '.devcontainer/Old', context: '.' });
  const config = { build: { dockerfile: 'D', args: { A: 1, B: '1' }, target: 't' } };
  t.like(source(config, { inline: { build: { args: { B: '2' } } } }).build, { args: { A: '1', B: '2' }, target: 't' });
  t.deepEqual(source(config, { inline: { image: 'prebuilt' } }), { image: 'prebuilt' });
});

test('Features are merged by ID, and are installed for remoteUser', (t) => {
  const { features } = plan({ features: { a: { v: 1 }, b: {} }, remoteUser: 'me' }, { inline: { features: { a: {} } } })
    .dev.source;
  t.deepEqual(features.options, { a: {}, b: {} });
  t.is(features.remoteUser, 'me');
  t.is(plan({ features: {} }).dev.source.features, undefined);
});

test('the variables of the specification are replaced, and those of a shell are left alone', (t) => {
  const containerEnv = {
    SET: '${localEnv:A}/${env:A:other}',
    UNSET: '[${localEnv:PATH}]',
    DEFAULT: '${localEnv:B:http://host:80}',
    FOLDERS:
      '${localWorkspaceFolder} ${containerWorkspaceFolder} ${containerWorkspaceFolderBasename} ${devcontainerId}',
    SHELL: '${HOME} ${X:-y} ${constructor}',
  };
  const config = { containerEnv, workspaceFolder: '/workspaces/${localWorkspaceFolderBasename}/web' };
  t.deepEqual(plan(config, { env: { A: '$&' } }).dev.env, {
    SET: '$&/$&',
    UNSET: '[]',
    DEFAULT: 'http://host:80',
    FOLDERS: '/workspaces/app /workspaces/app/web web id1',
    SHELL: containerEnv.SHELL,
  });
});

test("a Secret's variable stays a reference, and cannot be used where the pod's spec needs a value", (t) => {
  const env = { TOKEN: null };
  t.is(plan({ containerEnv: { A: 'x${localEnv:TOKEN}' } }, { env }).dev.env.A, 'x${containerEnv:TOKEN}');
  t.throws(() => plan({ image: 'x:${localEnv:TOKEN}' }, { env }), { message: /image: must be known before/ });
});

test("containerEnv may extend the image's variables when the image is known", (t) => {
  const config = { containerEnv: { PATH: '${containerEnv:PATH}:${containerEnv:NO:/x}' } };
  t.is(plan(config, { image: imageWith({ env: ['PATH=/bin'] }) }).dev.env.PATH, '/bin:/x');
  t.deepEqual(plan(config).dev.env, {});
  t.regex(plan(config).notices[0], /containerEnv.PATH is not set/);
});

test('an invalid label is ignored with a notice', (t) => {
  for (const label of ['{', '[{"remoteUser": 1}]']) {
    const { notices, remoteUser } = plan({ remoteUser: 'me' }, { label });
    t.is(remoteUser, 'me');
    t.regex(notices[0], /^the image's label:1: .*the label is ignored$/);
  }
});
