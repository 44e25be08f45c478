import { readFileSync } from 'node:fs';
import test from 'ava';
import { join as commandLine } from 'shlex';
import { userEnv } from '../../support/cli.ts';
import { folderWith } from '../../support/files.ts';
import { gitIn } from '../../support/git-server.ts';
import { berthPath, run } from '../../support/process.ts';
import { image, world } from '../../support/world.ts';

/** The page's `sh` blocks, each with the `text` block that follows it. The demo's own test covers `npm start`. */
const steps = [...readFileSync('docs/tutorial.md', 'utf8').matchAll(/^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms)]
  .map(([, commands, shown = '']) => ({ commands, shown }))
  .filter(({ commands }) => commands !== 'npm start\n');

/** Matches the lines in order, with any others between them. An ellipsis stands for any text. */
function patternOf(shown) {
  const lines = shown.split('\n').filter(Boolean);
  return new RegExp(lines.map((line) => `^${line.split('…').map(RegExp.escape).join('.*')}$`).join('[^]*'), 'm');
}

/** The reader's home: a repository of their own, and an archive of its image, which the node does not have. */
async function readersHome(t) {
  const name = 'localhost/tutorial-api:1';
  const home = folderWith(t, { 'src/api/.devcontainer.json': { image: name } });
  const git = gitIn(`${home}/src/api`);
  git('init');
  git('add', '.');
  git('commit', '--message=Begin');
  for (const args of [
    ['tag', image, name],
    ['export', `${home}/image.tar`, name],
    ['remove', name],
  ]) {
    t.like(await run('ctr', ['--namespace', 'k8s.io', 'images', ...args]), { code: 0 });
  }
  return home;
}

test("the tutorial's commands succeed, and print what the page shows", async (t) => {
  const [w, home] = await Promise.all([world(t), readersHome(t)]);
  // These stand in for the demo's aliases. A test has a namespace of its own, and is on the cluster's network already.
  const KUBECONFIG = `${home}/kubeconfig`;
  const aliases = `
    cp "$KUBECONFIG" ${KUBECONFIG} && export KUBECONFIG=${KUBECONFIG}
    kubectl config set-context --current --namespace ${w.namespace}
    berth() { ${commandLine([process.execPath, berthPath])} "$@"; }
    in-cluster() { "$@"; }`;
  const separator = '--- next step ---';
  const script = [aliases, ...steps.map(({ commands }) => commands)].join(`\necho '${separator}'\n`);
  const env = { ...userEnv, HOME: home };
  const { code, stdout } = await run('bash', ['-euc', `exec 2>&1\n${script}`], { env, cwd: home });

  t.is(code, 0, stdout);
  const printed = stdout.split(separator).slice(1);
  t.true(steps.some(({ shown }) => shown));
  for (const [index, { commands, shown }] of steps.entries()) t.regex(printed[index], patternOf(shown), commands);
});
