/**
 * A WebSocket to the API server that carries numbered channels, as exec and port-forward use it.
 * Unlike the client library's, it applies backpressure in both directions, so data never piles up in memory.
 */
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Duplex, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { KubeConfig } from '@kubernetes/client-node';
import { createWebSocketStream, WebSocket, type ClientOptions } from 'ws';
import { apiErrorOf } from './transport.ts';

/** Load balancers drop a connection that is silent for a minute or so. */
const pingIntervalMs = 15_000;

/** The WebSocket close code for a connection that ended without a closing handshake. */
const abnormalClosure = 1006;

interface Frame {
  channel: number;
  data: Buffer;
}

export class Channels {
  /** Resolves when the connection has ended: with true if the other side closed it, with false if it broke. */
  readonly closedCleanly: Promise<boolean>;
  readonly #socket: WebSocket;
  readonly #stream: Duplex;

  /** `signal` bounds the handshake only. The request itself starts a command, so an aborted one is never sent later. */
  static async open(config: KubeConfig, path: string, protocol: string, signal: AbortSignal): Promise<Channels> {
    signal.throwIfAborted();
    const failure = Promise.withResolvers<never>();
    const onAbort = (): void => failure.reject(signal.reason);
    const onRefusal = async (response: IncomingMessage): Promise<void> =>
      failure.reject(apiErrorOf(response.statusCode!, response.headers['content-type'], await text(response)));
    signal.addEventListener('abort', onAbort);
    let channels: Channels | undefined;
    try {
      const options: ClientOptions = { perMessageDeflate: false };
      await Promise.race([failure.promise, config.applyToHTTPSOptions(options)]);
      const socket = new WebSocket(config.getCurrentCluster()!.server.replace(/\/$/, '') + path, protocol, options);
      socket.on('unexpected-response', (_request, response) => void onRefusal(response).catch(failure.reject));
      channels = new Channels(socket);
      await Promise.race([failure.promise, once(socket, 'open')]);
      return channels;
    } catch (error) {
      channels?.close();
      throw error;
    } finally {
      signal.removeEventListener('abort', onAbort);
    }
  }

  private constructor(socket: WebSocket) {
    this.#socket = socket.on('error', () => {});
    this.#stream = createWebSocketStream(socket, { readableObjectMode: true }).on('error', () => {});
    // While data arrives or reading is paused, the other side may have closed, and a ping would make it drop the rest.
    const pings = setInterval(
      () => socket.readyState === socket.OPEN && !socket.isPaused && socket.ping(),
      pingIntervalMs,
    );
    socket.on('message', () => pings.refresh());
    socket.on('close', () => clearInterval(pings));
    this.closedCleanly = new Promise((resolve) => socket.on('close', (code) => resolve(code !== abnormalClosure)));
  }

  /** Yields frames until the connection ends in any way. A later call continues where an earlier one stopped. */
  async *frames(): AsyncGenerator<Frame> {
    try {
      for await (const message of this.#stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        if (message.length > 1) yield { channel: message[0]!, data: message.subarray(1) };
      }
    } catch {
      // The caller tells a complete exchange from a broken one, each protocol in its own way.
    }
  }

  /** Resolves once the data is on its way, or can no longer be sent. */
  send(channel: number, data: Uint8Array): Promise<void> {
    return new Promise((resolve) => this.#socket.send(Buffer.concat([Buffer.of(channel), data]), () => resolve()));
  }

  /** Resolves once the other side has read everything sent so far, or the connection has ended. */
  async flush(): Promise<void> {
    const answered = new Promise((resolve) => this.#socket.on('pong', (data) => data.length > 0 && resolve(data)));
    this.#socket.ping('flush', undefined, () => {});
    await Promise.race([answered, this.closedCleanly]);
  }

  close(): void {
    this.#stream.destroy();
  }
}

/** Resolves once a stream has taken the data, or has closed. A closed stream may never call back. */
export function deliver(stream: Writable, data: Buffer): Promise<void> {
  return new Promise((resolve) => {
    if (!stream.writable) return resolve();
    const done = (): void => {
      stream.off('close', done);
      resolve();
    };
    stream.on('close', done).write(data, done);
  });
}
