/** Carries one TCP connection to a port of a pod's own loopback address. */
import type { Duplex } from 'node:stream';
import type { KubeConfig } from '@kubernetes/client-node';
import { sleepUnlessAborted } from '../timers.ts';
import { Channels, deliver } from './channels.ts';
import { pathOf, pods, type Ref } from './objects.ts';

const dataChannel = 0;
const connectTimeoutMs = 15_000;

/** The protocol cannot end one direction alone. Once the local side has no more to say, this much silence ends both. */
const lingerMs = 2000;

/** Resolves when the exchange is over, and rejects with the cause if the port did not answer. Ends `local` either way. */
export async function forwardPort(config: KubeConfig, pod: Ref, port: number, local: Duplex): Promise<void> {
  const over = new AbortController();
  local.on('error', () => {}).on('close', () => over.abort());
  try {
    const path = `${pathOf(pods, pod)}/portforward?ports=${port}`;
    const channels = await Channels.open(config, path, 'v4.channel.k8s.io', AbortSignal.timeout(connectTimeoutMs));
    await exchange(channels, local, over.signal).finally(() => channels.close());
  } finally {
    over.abort();
    local.end();
    // What nobody reads would keep the connection from closing.
    local.resume();
  }
}

async function exchange(channels: Channels, local: Duplex, over: AbortSignal): Promise<void> {
  let quietSince = 0;
  async function sendAll(): Promise<void> {
    for await (const chunk of local.iterator({ destroyOnReturn: false })) await channels.send(dataChannel, chunk);
    quietSince = Math.max(quietSince, performance.now());
    while (!over.aborted && performance.now() - quietSince < lingerMs) await sleepUnlessAborted(lingerMs / 4, over);
  }
  const hangUp = (): void => channels.close();
  sendAll().then(hangUp, hangUp);

  // Each channel begins with the port's number.
  const begun = new Set<number>();
  for await (const { channel, data } of channels.frames()) {
    const payload = begun.has(channel) ? data : data.subarray(2);
    begun.add(channel);
    if (payload.length === 0) continue;
    if (channel !== dataChannel) throw new Error(payload.toString());
    quietSince = Infinity;
    await deliver(local, payload);
    quietSince = performance.now();
  }
}
