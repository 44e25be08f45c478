import test from 'ava';
import * as fc from 'fast-check';
import { compose, plan } from '../../support/plans.ts';
import { forAll } from '../../support/property.ts';

const viaEnvFile = (text, options?) =>
  compose('services: {app: {image: base, env_file: a.env}}', { files: { '.devcontainer/a.env': text }, ...options });
const viaDotEnv = (text, options?) =>
  compose('services: {app: {image: base, environment: {A: $A}}}', {
    files: { '.devcontainer/.env': text },
    ...options,
  });
const viaRunArgs = (text, options?) =>
  plan({ runArgs: ['--env-file', 'a.env'] }, { files: { 'a.env': text }, ...options });

for (const [text, value] of [
  ['A=pa#ss', 'pa#ss'],
  ['A=#fff', '#fff'],
  ['A=b # comment', 'b'],
  ['A= # comment', ''],
  ['  export A = b c  ', 'b c'],
  ['A: b', 'b'],
  ['A=`b`', '`b`'],
  ['A="b # c" # comment', 'b # c'],
  [String.raw`A="b\"c\n\\n\$B\d"`, 'b"c\n\\n$B\\d'],
  [String.raw`A='$B \n it\'s'`, String.raw`$B \n it's`],
  ['A="b\r\n# c"\r\n', 'b\n# c'],
  ['# comment\rB=1\rA=2\r', '2'],
  ['B=db\nA=postgres://${B}:${PORT:-5432}/$B$$', 'postgres://db:5432/db$'],
  ['A=1\nA="${A}2"', '12'],
  ['A=1\nA', '1'],
]) {
  test(`Compose reads ${JSON.stringify(text)} as ${JSON.stringify(value)}, in .env and in env_file`, (t) => {
    for (const read of [viaDotEnv, viaEnvFile]) t.like(read(text), { dev: { env: { A: value } }, notices: [] });
  });
}

test('any text survives being quoted in a Compose env file', async (t) => {
  const text = fc.string({ unit: fc.constantFrom(...'an \n"\'\\$#{}=é'.split('')) });
  await forAll(t, [text], (value) => {
    const written = `A="${value.replace(/["\\$]/g, '\\$&')}"\nB=after`;
    t.deepEqual(viaEnvFile(written).dev.env, { A: value, B: 'after' });
  });
});

test('--env-file takes the rest of the line literally, apart from enclosing quotes', (t) => {
  const text = '# comment\r\nA=pa#ss # $B \\n\r\nB="x y"\r\nC="x" "y\r\nPASSED\r\nABSENT\r\n';
  const { dev, notices } = viaRunArgs(text, { env: { PASSED: 'yes' } });
  t.deepEqual(dev.env, { A: 'pa#ss # $B \\n', B: 'x y', C: '"x" "y', PASSED: 'yes' });
  t.deepEqual(notices, []);
});

test("an env_file reads spec.env, then the service's environment, then its own lines", (t) => {
  const { dev, variablesRead } = compose('services: {app: {image: i, env_file: a.env, environment: {X: e, Y: e}}}', {
    files: { '.devcontainer/a.env': 'X=f\nY=f\nZ=f\nA=$X $Y $Z $SECRET\nPASSED' },
    env: { X: 's', SECRET: null, PASSED: 'yes' },
  });
  t.like(dev.env, { A: 's e f ${containerEnv:SECRET}', PASSED: 'yes' });
  t.deepEqual(variablesRead, ['PASSED', 'SECRET', 'X', 'Y', 'Z']);
});

test('a name without a value in environment or build.args takes its value from .env', (t) => {
  const { dev } = compose('services: {app: {build: {args: [A]}, environment: [A, ABSENT]}}', {
    files: { '.devcontainer/.env': 'A=1' },
  });
  t.deepEqual([dev.env, dev.source.build.args], [{ A: '1' }, { A: '1' }]);
});

test('lines that are not assignments get one notice, which does not quote them', (t) => {
  const { dev, notices } = viaEnvFile('A="1\n2"\nmy secret\nB="unclosed\nC=3');
  t.deepEqual(dev.env, { A: '1\n2', C: '3' });
  t.deepEqual(notices, [
    '.devcontainer/a.env:3: this line and 1 more are ignored: write NAME=value in UTF-8, with quotes closed',
  ]);
  const utf16 = Buffer.from('\ufeffA=1', 'utf16le').toString();
  for (const read of [viaDotEnv, viaRunArgs]) t.regex(read(utf16).notices[0], /:1: this line is ignored: .*UTF-8/);
});

test('a value that cannot be interpolated is kept, with a notice', (t) => {
  const { dev, notices } = viaDotEnv('\nA=pa${ss');
  t.is(dev.env.A, 'pa${ss');
  t.regex(notices[0], /^\.devcontainer\/\.env:2: has a malformed .* A is not interpolated$/);
});

test('a file of variables cannot expand without bound', (t) => {
  for (const read of [viaDotEnv, viaEnvFile]) {
    t.throws(() => read(`A=x\n${'A=$A$A\n'.repeat(40)}`), { message: /env:\d+: .* more than 256 KiB/ });
  }
});
