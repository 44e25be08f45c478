import { mkdirSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { removeSetAside, setAside } from '../../../src/helper/set-aside.ts';
import { folderWith, writeFiles } from '../../support/files.ts';
import { gitIn, gitServer } from '../../support/git-server.ts';
import { run } from '../../support/process.ts';
import { until } from '../../support/wait.ts';

/** A member's checkout, after its lifecycle commands, and a claim that has fetched a branch and switched to it. */
async function claimedCheckout(t, { isMarked = true } = {}) {
  const repository = (await gitServer(t)).repository('app', { version: '1', '.gitignore': '.env\nnode_modules' });
  const workspaces = folderWith(t);
  const checkout = join(workspaces, 'app');
  await run('git', ['clone', '--config', `berth.url=${repository.url}`, repository.folder, checkout]);
  if (isMarked) {
    writeFiles(checkout, { 'node_modules/library/index.js': '', 'generated.txt': '', '.git/berth-first-start': '' });
    // File times advance in steps of some milliseconds.
    const clock = folderWith(t);
    const markedAt = statSync(join(checkout, '.git/berth-first-start')).mtimeMs;
    await until(() => statSync(join(writeFiles(clock, { now: '' }), 'now')).mtimeMs > markedAt, Boolean, {
      everyMs: 1,
    });
  }
  repository.git('checkout', '-b', 'topic');
  repository.commit({ version: '2' });
  const git = gitIn(checkout);
  git('fetch', '--quiet', 'origin');
  git('checkout', '--force', '-B', 'topic', '--track', 'origin/topic');
  return { workspaces, checkout, git };
}

for (const isMarked of [true, false]) {
  test(`a checkout in which nobody has worked is removed, ${isMarked ? 'with what its commands left' : 'also one without a mark of its first start'}`, async (t) => {
    const { workspaces, checkout } = await claimedCheckout(t, { isMarked });
    setAside(checkout);
    writeFiles(workspaces, { '.berth-fetched/HEAD': '' });
    mkdirSync(join(workspaces, '.berth-pool-000000'));
    t.deepEqual(removeSetAside(workspaces), []);
    t.deepEqual(readdirSync(workspaces), []);
  });
}

const writing =
  (files) =>
  ({ checkout }) =>
    writeFiles(checkout, files);
for (const [what, work] of Object.entries({
  'an edited file': writing({ version: 'mine' }),
  'an ignored file': writing({ '.env': 'TOKEN=mine' }),
  'an edited dependency': writing({ 'node_modules/library/index.js': 'mine' }),
  'a hook': writing({ '.git/hooks/pre-commit': 'mine' }),
  'a file with an old date': ({ checkout }) => utimesSync(join(writeFiles(checkout, { old: '' }), 'old'), 1, 1),
  'a commit': ({ git }) => git('commit', '--allow-empty', '--message=mine'),
  'a stash': ({ checkout, git }) => (writeFiles(checkout, { version: 'mine' }), git('stash')),
  'a staged change': ({ checkout, git }) => {
    writeFiles(checkout, { version: 'mine' });
    git('add', 'version');
    writeFiles(checkout, { version: '2' });
  },
})) {
  test(`a checkout with ${what} is kept, and a notice names it`, async (t) => {
    const claimed = await claimedCheckout(t);
    work(claimed);
    setAside(claimed.checkout);
    const names = readdirSync(claimed.workspaces);
    t.true(removeSetAside(claimed.workspaces)[0].startsWith(`/workspaces/${names[0]}, the pool's checkout, is kept`));
    t.deepEqual(readdirSync(claimed.workspaces), names);
  });
}

test("a user's own folder with such a name is kept", (t) => {
  const workspaces = folderWith(t, { '.berth-pool-backup/notes': 'mine', '.berth-pool-of-mine/notes': 'mine' });
  removeSetAside(workspaces);
  t.deepEqual(readdirSync(workspaces), ['.berth-pool-backup', '.berth-pool-of-mine']);
});
