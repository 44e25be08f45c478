import test from 'ava';
import * as fc from 'fast-check';
import { DefinitionError } from '../../../src/definition/error.ts';
import { compose, imageWith, plan } from '../../support/plans.ts';
import { forAll } from '../../support/property.ts';

const service = (keys) => `services: {app: ${JSON.stringify({ image: 'base', ...keys })}}`;

/** Every way in which a configuration can read the variable `name`. */
const readers = {
  '${localEnv:…}': (name) => ({ config: { remoteEnv: { [`R${name}`]: `\${localEnv:${name}}` } } }),
  '${env:…} with a default': (name) => ({ config: { postCreateCommand: `echo \${env:${name}:none}` } }),
  'spec.config': (name) => ({ inline: { postStartCommand: `echo \${localEnv:${name}}` } }),
  "the image's label": (name) => ({ label: { onCreateCommand: `echo \${localEnv:${name}}` } }),
  containerEnv: (name) => ({ config: { containerEnv: { OUT: `\${containerEnv:${name}}` } } }),
  secrets: (name) => ({ config: { secrets: { [name]: {} } } }),
  runArgs: (name) => ({ config: { runArgs: ['-e', name] } }),
  'Compose interpolation': (name) => ({ keys: { working_dir: `/\${${name}:-none}` } }),
  "Compose's environment": (name) => ({ keys: { environment: [name] } }),
  "Compose's .env": (name) => ({ keys: { command: `$${name}` }, files: { '.devcontainer/.env': `${name}=default` } }),
  "Compose's env_file": (name) => ({ keys: { env_file: 'a.env' }, files: { '.devcontainer/a.env': `F=$${name}` } }),
  '--env-file': (name) => ({ config: { runArgs: ['--env-file=b.env'] }, files: { 'b.env': name } }),
  "Compose's build.args": (name) => ({ keys: { build: { args: [name] } } }),
};

function planWith(parts, env) {
  const merged = (key) => Object.assign({}, ...parts.map((part) => part[key]));
  const options = { env, files: merged('files'), inline: merged('inline'), image: imageWith({}, merged('label')) };
  return parts.some(({ keys }) => keys)
    ? compose(service(merged('keys')), { ...options, config: merged('config') })
    : plan(merged('config'), options);
}

for (const [way, reader] of Object.entries(readers)) {
  test(`a variable that is read through ${way} is listed, whether or not it is set`, (t) => {
    const [unset, set] = [{}, { A: 'a', B: 'b' }].map((env) => planWith([reader('A')], env));
    t.deepEqual([unset.variablesRead, set.variablesRead], [['A'], ['A']]);
    t.notDeepEqual(unset, set);
  });
}

test('names are listed once and in order', (t) => {
  t.deepEqual(plan({ name: '${env:B} ${env:A} ${localEnv:B}' }).variablesRead, ['A', 'B']);
});

test('text that only looks like a lookup lists nothing', (t) => {
  const config = {
    postCreateCommand: 'echo $A ${A}',
    remoteEnv: { B: '${containerEnv:A}' },
    runArgs: ['--init', '-e', 'A=1'],
  };
  t.deepEqual(plan(config, { env: { A: 'a' } }).variablesRead, []);
  t.deepEqual(plan('// ${localEnv:A}\n{"image": "base"}').variablesRead, []);
  t.deepEqual(compose(`# $A\n${service({ command: 'echo $$A' })}`).variablesRead, []);
});

test('changing a variable that is not listed never changes the plan', async (t) => {
  const name = fc.constantFrom('A', 'B', 'C', 'D');
  const part = fc.tuple(fc.constantFrom(...Object.values(readers)), name).map(([reader, it]) => reader(it));
  // A value can itself refer to a variable.
  const env = fc.dictionary(name, fc.constantFrom('', 'x', 'y', '${containerEnv:D}', null));
  const property = (parts, before, others) => {
    let first;
    try {
      first = planWith(parts, before);
    } catch (error) {
      fc.pre(!(error instanceof DefinitionError));
      throw error;
    }
    const isListed = ([key]) => first.variablesRead.includes(key);
    const after = [...Object.entries(before).filter(isListed), ...Object.entries(others).filter((it) => !isListed(it))];
    t.deepEqual(planWith(parts, Object.fromEntries(after)), first);
  };
  await forAll(t, [fc.array(part, { maxLength: 4 }), env, env], property, 300);
});
