import { ApiProxy } from './api-proxy.ts';
import { Kubelet } from './kubelet.ts';
import { world } from './world.ts';

/** A world whose operators go through `w.proxy`. With `simulated`, `w.kubelet` is a simulated node for its pods. */
export async function proxiedWorld(t, { simulated, startMs, start, env, ...options } = {}) {
  const cleanUps = [];
  // Registered first, so that it runs after the operators have stopped.
  t.teardown(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));
  const w = await world(t, { ...options, start: false });
  if (simulated) w.kubelet = await Kubelet.start({ namespaces: [w.namespace], startMs });
  w.proxy = await ApiProxy.start({ kubelet: w.kubelet });
  cleanUps.push(
    () => w.proxy.close(),
    () => w.kubelet?.stop(),
  );
  w.env = { ...w.proxy.env, ...env };
  if (start !== false) await w.start();
  return w;
}
