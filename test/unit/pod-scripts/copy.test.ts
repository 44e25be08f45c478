import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import test from 'ava';
import { scripts } from '../../../src/workspace/scripts/assembled.ts';
import { Container, shells } from '../../support/container.ts';

const home = `cd /home/dev; mkdir -p cache/module; echo a >.profile; echo b >cache/module/file; ln -s .profile link
  head -c 300000 /dev/zero >cache/large; chown -hR 1000:1000 .; chmod 555 cache/module; chmod 750 cache`;
const unreadable = 'echo c >cache/secret; chmod 600 cache/secret; mkdir -m 700 closed';
const smallVolume = '/opt/busybox mount -t tmpfs -o size=128k,mode=777 volume /var/lib/berth';
const seed = (...folders) => ['/bin/sh', '-c', scripts.seed, 'seed', '', '', ...folders];
const seedHome = seed('/home/dev', 'home/dev');
const messageOf = (container) => readFileSync(container.kept('termination-log'), 'utf8');

for (const shell of shells) {
  for (const user of [0, 1000]) {
    test(`${shell}: as user ${user}, a copy that fills the volume fails, leaves nothing, and is made whole later`, async (t) => {
      const container = await Container.running(t, shell, { setUp: `${home}; ${unreadable}` });
      await container.sh(smallVolume);
      t.is((await container.exec(seedHome, { user })).code, 1);
      t.regex(messageOf(container), /^HomeNotKept: \/home\/dev could not be copied .*No space left on device$/);
      t.is(await container.sh('ls -A /var/lib/berth/home'), '');

      await container.sh('/opt/busybox mount -o remount,size=1m /var/lib/berth');
      t.is((await container.exec(seedHome, { user })).code, 0);
      t.is(
        await container.sh('cd /var/lib/berth/home/dev; cat link cache/module/file; wc -c <cache/large'),
        'a\nb\n300000',
      );
    });

    test(`${shell}: as user ${user}, the entrypoint fails when the home does not fit`, async (t) => {
      const setUp = `${home}; ${smallVolume}`;
      const config = user ? {} : { remoteUser: 'dev' };
      const container = await Container.start(t, shell, { setUp, user, config });
      t.is(await container.exited, 1);
      t.regex(messageOf(container), /^HomeNotKept: the home of dev could not be copied .*No space left on device$/);
    });
  }

  test(`${shell}: only what the user cannot read is left out, and the log names it`, async (t) => {
    const container = await Container.start(t, shell, {
      setUp: `${home}; ${unreadable}`,
      user: 1000,
      command: seedHome,
    });
    t.is(await container.exited, 0);
    t.deepEqual(readdirSync(container.kept('volume/home/dev')), ['.profile', 'cache', 'link']);
    t.deepEqual(readdirSync(container.kept('volume/home/dev/cache')), ['large', 'module']);
    t.is(statSync(container.kept('volume/home/dev/cache')).mode & 0o777, 0o750);
    t.regex(container.log, /\/home\/dev\/cache\/secret cannot be read/);
    t.regex(container.log, /\/home\/dev\/closed cannot be read/);
  });

  test(`${shell}: a copy that was interrupted is made again, and a folder that exists is never written to`, async (t) => {
    const setUp = `${home}; cd /var/lib/berth; mkdir -p home/.dev.partial/half volumes/data volumes/new.partial
      echo mine >volumes/data/file; touch home/.dev.partial/half/file; chown -R 1000 .; chmod 555 home/.dev.partial/half`;
    const command = seed('/home/dev', 'home/dev', '/home/dev', 'volumes/data', '/absent', 'volumes/new');
    const container = await Container.start(t, shell, { setUp, user: 1000, command });
    t.is(await container.exited, 0);
    t.deepEqual(readdirSync(container.kept('volume/home'), { recursive: false }), ['dev']);
    t.false(existsSync(container.kept('volume/home/dev/half')));
    t.deepEqual(readdirSync(container.kept('volume/volumes/data')), ['file']);
    t.deepEqual(readdirSync(container.kept('volume/volumes')), ['data', 'new', 'new.partial']);
  });

  test(`${shell}: a named volume that does not fit has its own reason`, async (t) => {
    const command = seed('/home/dev/cache', 'volumes/cache');
    const container = await Container.start(t, shell, { setUp: `${home}; ${smallVolume}`, user: 1000, command });
    t.is(await container.exited, 1);
    t.regex(messageOf(container), /^VolumeNotSeeded: \/home\/dev\/cache could not be copied .*No space left/);
  });
}
