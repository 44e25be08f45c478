/** A command in a workspace: as the remote user, in the workspace folder, with remoteEnv. */
import type { Readable, Writable } from 'node:stream';
import type { KubeConfig } from '@kubernetes/client-node';
import { containerName, type DevContainer } from '../../api/devcontainer.ts';
import { entering } from '../../api/entering.ts';
import { readAsset } from '../../assets.ts';
import { messageOf, UserError } from '../../errors.ts';
import { deliver } from '../../kube/channels.ts';
import { exec } from '../../kube/exec.ts';
import type { Ref } from '../../kube/objects.ts';
import { RemoteProcess, type TerminalSize } from '../../kube/remote-process.ts';
import { hasCode } from '../../kube/transport.ts';
import { Exit } from '../exit.ts';

const gate = readAsset('src/cli/workspace/gate.sh');
const mark = 1;

/** The container of a running workspace. */
export interface Place extends Ref {
  config: KubeConfig;
  container: string;
  /** In milliseconds. */
  connectTimeout: number;
}

export function placeOf(config: KubeConfig, { metadata, status }: DevContainer, connectTimeout: number): Place {
  return { config, namespace: metadata.namespace, name: status.podName!, container: containerName, connectTimeout };
}

export interface Streams {
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
}

export class Session {
  readonly #place: Place;
  readonly #process: RemoteProcess;
  #pid = '';

  /** Resolves once the workspace has answered. Whether it does or not, the command has not started. */
  static open(
    place: Place,
    command: string[],
    { tty = false, env = {} as Record<string, string> } = {},
  ): Promise<Session> {
    const variables = Object.entries(env).map((pair) => pair.join('='));
    return Session.#reach(place, ['env', ...variables, ...entering(command, gate)], tty);
  }

  /** Resolves if the workspace answers. It is over at once, so that it does not count as somebody being there. */
  static async knock(place: Place): Promise<void> {
    (await Session.#reach(place, ['/bin/sh', '-c', 'printf "\\001"'], false)).close();
  }

  static async #reach(place: Place, words: string[], tty: boolean): Promise<Session> {
    const signal = AbortSignal.timeout(place.connectTimeout);
    let session: Session | undefined;
    const giveUp = (): void => session?.close();
    signal.addEventListener('abort', giveUp);
    try {
      session = new Session(
        place,
        await RemoteProcess.start(place.config, place, words, { stdin: tty ? 'terminal' : 'pipe', signal }),
      );
      // A shell may complain first, of a locale for instance.
      session.#pid = /\d*$/.exec((await session.#readMark()).before.toString())![0];
      return session;
    } catch (error) {
      giveUp();
      if (hasCode(error, 401, 403)) throw new UserError(error.message);
      throw new Exit(
        'unreachable',
        `cannot reach the pod ${place.name}: ${signal.aborted ? 'it did not answer in time' : messageOf(error)}`,
      );
    } finally {
      signal.removeEventListener('abort', giveUp);
    }
  }

  private constructor(place: Place, process: RemoteProcess) {
    this.#place = place;
    this.#process = process;
  }

  /** Starts the command, and resolves with its exit code once all of its output is delivered. */
  async run(streams: Streams): Promise<number> {
    try {
      await this.#process.write(Buffer.from('\n'));
      await deliver(streams.stdout, (await this.#readMark(streams.stderr)).after);
      void this.#feed(streams.stdin);
      for await (const { stream, data } of this.#process.output()) await deliver(streams[stream], data);
      return this.#process.exitCode();
    } catch (error) {
      throw new UserError(`lost the pod ${this.#place.name} after the command had started: ${messageOf(error)}`);
    } finally {
      this.close();
    }
  }

  /** Stays connected without running anything, which keeps the workspace from being idle. Resolves when that ends. */
  async stay(): Promise<void> {
    await this.#readMark().catch(() => this.close());
  }

  resize(size: TerminalSize): void {
    void this.#process.resize(size);
  }

  /** Signals the command and its children, as a terminal would. Kubernetes itself leaves them running. */
  async signal(name: string): Promise<void> {
    const words = ['/bin/sh', '-c', 'kill -"$0" -"$1"', name.replace(/^SIG/, ''), this.#pid];
    await exec(this.#place.config, this.#place, words, AbortSignal.timeout(this.#place.connectTimeout)).catch(() => {});
  }

  close(): void {
    this.#process.close();
  }

  async #feed(stdin: Readable): Promise<void> {
    try {
      for await (const chunk of stdin.iterator({ destroyOnReturn: false })) await this.#process.write(chunk);
    } catch {
      // An input that cannot be read has ended.
    }
    await this.#process.endInput();
  }

  /** The two streams are not ordered, so the command's first complaint may overtake the mark. */
  async #readMark(stderr?: Writable): Promise<{ before: Buffer; after: Buffer }> {
    let read = Buffer.alloc(0);
    for await (const event of this.#process.output()) {
      if (stderr && event.stream === 'stderr') await deliver(stderr, event.data);
      else read = Buffer.concat([read, event.data]);
      const at = read.indexOf(mark);
      if (at >= 0) return { before: read.subarray(0, at), after: read.subarray(at + 1) };
    }
    this.#process.exitCode();
    throw new Error(read.toString() || 'its shell ended');
  }
}
