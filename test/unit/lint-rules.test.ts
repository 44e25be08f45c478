/** Runs the project's lint configuration on a small source tree that breaks each of its structural rules. */
import { readFileSync } from 'node:fs';
import test from 'ava';
import { folderWith } from '../support/files.ts';
import { run } from '../support/process.ts';

const copyOf = (path) => ({ [path]: readFileSync(path, 'utf8') });
const importing = (specifier) => `export { value } from '${specifier}';\n`;

const forbidden = {
  'src/server/cli.ts': importing('../cli/flags.ts'),
  'src/operator.ts': importing('./cli/flags.ts'),
  'src/controllers/pool/server.ts': importing('../../server/app.ts'),
  'src/controllers/pool/dashboard.ts': importing('../../dashboard/app.ts'),
  'src/workspace/pod/controller.ts': importing('../../controllers/pool/act.ts'),
  'src/workspace/type.ts': "export type { Step } from '../controllers/pool/step.ts';\n",
  'src/runtime/dynamic.ts': "await import('../workspace/volume.ts');\n",
  'src/errors.ts': importing('./workspace/volume.ts'),
  'src/controllers/watcher/sibling.ts': importing('../pool/act.ts'),
  'src/controllers/watcher/deep/sibling.ts': importing('../../pool/act.ts'),
  'src/kube/resource.ts': importing('../api/pool.ts'),
  'src/server/prisma.ts': importing('@prisma/client'),
  'src/controllers/pool/prisma.ts': importing('../../store/generated/sqlite/client.ts'),
  'src/definition/files.ts': importing('node:fs/promises'),
  'src/definition/socket.ts': "export { connect } from 'node:net';\n",
  'src/definition/registry.ts': importing('../registry/client.ts'),
  'src/definition/environment.ts': 'export const home = process.env.HOME;\n',
  'src/store/cycle-a.ts': "import type { B } from './cycle-b.ts';\nexport type A = B[];\n",
  'src/store/cycle-b.ts': "import type { A } from './cycle-a.ts';\nexport type B = { a?: A };\n",
};

const allowed = {
  'src/cli/operator.ts': importing('../operator.ts'),
  'src/server/dashboard.ts': importing('../dashboard/app.ts'),
  'src/controllers/pool/workspace.ts': importing('../../workspace/volume.ts'),
  'src/controllers/pool/deep/own.ts': importing('../act.ts'),
  'src/store/prisma.ts': importing('@prisma/client'),
  'src/definition/address.ts': "export { isIP } from 'node:net';\n",
};

test('oxlint reports each forbidden import and each cycle, and no allowed import', async (t) => {
  const files = { 'package.json': { type: 'module' }, ...copyOf('oxlint.config.ts'), ...forbidden, ...allowed };
  const { code, stdout, stderr } = await run('oxlint', ['--format=json', 'src'], { cwd: folderWith(t, files) });
  t.is(code, 1, stderr);
  const reported = JSON.parse(stdout).diagnostics.filter((it) => /no-restricted|no-cycle/.test(it.code));
  const byName = (a, b) => a.localeCompare(b);
  t.deepEqual(reported.map(({ filename }) => filename).sort(byName), Object.keys(forbidden).sort(byName));
});

test('knip reports an unused export, file and dependency', async (t) => {
  const cwd = folderWith(t, {
    ...copyOf('knip.jsonc'),
    'package.json': { type: 'module', devDependencies: { 'unused-package': '1' } },
    'src/cli/berth.ts': "import { used } from '../text.ts';\nconsole.log(used);\n",
    'src/text.ts': 'export const used = 1;\nexport const unusedExport = 2;\n',
    'src/unused-file.ts': 'export {};\n',
  });
  const { code, stdout } = await run('knip', [], { cwd });
  t.is(code, 1);
  for (const name of ['unusedExport', 'src/unused-file.ts', 'unused-package']) t.true(stdout.includes(name), name);
});
