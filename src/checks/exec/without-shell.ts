/**
 * Runs commands in a container that has no shell, where nothing could run a supervisor or send a signal.
 * The one way left to end a command is the interrupt key of a terminal. A terminal mixes stderr into stdout, so it is
 * used only when no expression reads either. A command that outlasts its attempt stays connected and is counted.
 */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { readOutput, type ExecResult } from '../../kube/exec.ts';
import { RemoteProcess, type ContainerRef } from '../../kube/remote-process.ts';
import type { CheckContext } from '../check.ts';

const maxRunning = 3;
/** Ctrl-D, Ctrl-C (SIGINT) and Ctrl-\ (SIGQUIT). */
const keys = { endOfInput: Buffer.of(4), interrupt: Buffer.of(3), quit: Buffer.of(28) };
/** How long a command gets to exit after each signal. */
const exitMs = 1000;
/** A key is lost if it arrives before the command has started, which can take a while on a busy node. */
const signals = Array.from({ length: 15 }, () => [keys.interrupt, keys.quit]).flat();
const handshakeMs = 30_000;

export class ShellLessRunner {
  readonly #context: CheckContext;
  readonly #usesTerminal: boolean;
  #running = 0;

  constructor(context: CheckContext) {
    this.#context = context;
    this.#usesTerminal = !context.variablesRead.has('stdout') && !context.variablesRead.has('stderr');
  }

  async run(target: ContainerRef, command: string[], signal: AbortSignal): Promise<ExecResult> {
    if (this.#running >= maxRunning) {
      throw new Error(`${maxRunning} earlier commands are still running, and the container has no shell to end them`);
    }
    const stdin = this.#usesTerminal ? 'terminal' : 'none';
    // The handshake outlives the attempt: cut short, it could leave a command running that nobody is connected to.
    const options = { stdin, signal: AbortSignal.timeout(handshakeMs) } as const;
    this.#running++;
    const remote = await RemoteProcess.start(this.#context.client.config, target, command, options).catch((error) => {
      this.#running--;
      throw error;
    });
    if (this.#usesTerminal) void remote.write(keys.endOfInput);
    const result = readOutput(remote);
    void this.#follow(remote, result, signal);
    return result;
  }

  /** Counts the command until it has exited, and interrupts it if its attempt ends first. */
  async #follow(remote: RemoteProcess, result: Promise<unknown>, attempt: AbortSignal): Promise<void> {
    const settled = result.then(
      () => 'exited',
      () => 'failed',
    );
    const cleanUp = new AbortController();
    const aborted = async (signal: AbortSignal): Promise<unknown> =>
      signal.aborted || once(signal, 'abort', { signal: cleanUp.signal }).catch(() => {});

    let hasExited = (await Promise.race([settled, aborted(attempt)])) === 'exited';
    for (const key of this.#usesTerminal ? signals : []) {
      if (hasExited) break;
      void remote.write(key);
      hasExited = await Promise.race([result.then(() => true), sleep(exitMs, false)]).catch(() => sleep(exitMs, false));
    }
    await Promise.race([settled, aborted(this.#context.until)]);
    cleanUp.abort();
    remote.close();
    this.#running--;
  }
}
