/** What the idle operator costs, and how soon it works again with many objects and a long history. */
import { setTimeout as sleep } from 'node:timers/promises';
import { devContainers } from '../../src/api/devcontainer.ts';
import { watchers } from '../../src/api/watcher.ts';
import { driverFor } from '../../src/store/url.ts';
import { Kubelet } from '../../test/support/kubelet.ts';
import { World } from '../../test/support/world.ts';
import { seed } from '../history/seed.ts';
import { cpuMeter, follow, forEach, inPhase, ms, names, number, timed, usageOf, writesTo } from '../measure.ts';
import { answering } from '../target.ts';

async function atRest(work, operator, settleMs) {
  const windowMs = 30_000;
  await sleep(settleMs);
  const before = usageOf(operator);
  await sleep(windowMs);
  const { memory, cpuMs } = usageOf(operator);
  return { work, berth: `${number(memory)} MiB, ${number((100 * (cpuMs - before.cpuMs)) / windowMs, 1)}% of a core` };
}

export async function* measure(scale) {
  const w = await World.create({ args: ['--retention', '36500d'] });
  await w.start();
  yield await atRest('At rest, empty', w.operator, 5000);

  const all = names('live', 5000 * scale);
  const kubelet = await Kubelet.start();
  const [workspace, watcher] = [await follow(devContainers, w), await follow(watchers, w)];
  await forEach(all, (name) => timed(workspace(name, inPhase('running')), () => w.devContainer(name)));
  yield await atRest(`At rest, ${number(all.length)} running DevContainers`, w.operator, 15_000);

  const http = { url: `http://127.0.0.1:${await answering(200)}` };
  await forEach(all, (name) => timed(watcher(name, inPhase('succeeded')), () => w.watcher(name, { http })));
  await w.operator.stop();
  const rows = 1_000_000 * scale;
  await seed(await driverFor(w.database.url), rows);

  const written = ['devcontainers', 'watchers', 'pods', 'persistentvolumeclaims'];
  await w.watcher('new', { http });
  const before = await writesTo(...written);
  const spent = cpuMeter();
  const time = await timed(
    watcher('new', ({ status }) => status.phase),
    () => (w.operator = w.launch()),
  );
  const cpu = `${spent()}, operator ${number(usageOf(w.operator).cpuMs / 1000, 1)} s`;
  const [started, leading] = await Promise.all(['^started', '^leading'].map((it) => w.operator.logged(it)));
  await sleep(10_000);
  // The new Watcher's own two statuses are not writes for a converged object.
  const needless = Math.max((await writesTo(...written)) - before - 2, 0);
  const work = `Restart with ${number(2 * all.length)} live objects and ${number(rows)} history rows`;
  yield {
    work,
    berth: `first status after ${ms(time)}, ${needless} writes for converged objects; ${ms(leading.time - started.time)} to list and load; CPU: ${cpu}`,
  };
  await Promise.all([kubelet.stop(), w.operator.stop()]);
}
