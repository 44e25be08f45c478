import { fork, type ChildProcess } from 'node:child_process';
import { extname } from 'node:path';
import { FairSemaphore } from '../../../runtime/fair-semaphore.ts';
import type { Job } from './evaluate.ts';
import type { Request, Reply } from './sandbox.ts';

const program = new URL(`./sandbox${extname(import.meta.url)}`, import.meta.url);
const heapMiB = 128;
const idleMs = 60_000;

/**
 * A process that runs `sandbox.ts`, and the queue in front of it. A thread would not do: one that runs out of
 * memory can take the operator down with it. The process starts when first needed, and exits when idle.
 */
export class SandboxProcess {
  readonly #limitMs: number;
  readonly #slots: FairSemaphore;
  readonly #pending = new Map<number, PromiseWithResolvers<Reply>>();
  #child?: ChildProcess;
  #idle?: NodeJS.Timeout;
  #nextId = 0;

  constructor(limitMs: number, perNamespace: number) {
    this.#limitMs = limitMs;
    this.#slots = new FairSemaphore({ total: 2 * perNamespace, perGroup: perNamespace });
  }

  run(namespace: string, job: Job, signal: AbortSignal): Promise<Reply> {
    return this.#slots.run(namespace, () => this.#send({ id: this.#nextId++, job, limitMs: this.#limitMs }), signal);
  }

  close(): void {
    clearTimeout(this.#idle);
    if (this.#child?.connected) this.#child.disconnect();
    this.#forget(this.#child);
  }

  #send(request: Request): Promise<Reply> {
    const reply = Promise.withResolvers<Reply>();
    this.#pending.set(request.id, reply);
    (this.#child ??= this.#start()).send(request);
    this.#idle?.refresh();
    return reply.promise.finally(() => this.#pending.delete(request.id));
  }

  #start(): ChildProcess {
    const execArgv = [`--max-old-space-size=${heapMiB}`, '--max-semi-space-size=2'];
    // The process gets none of the operator's environment. Its output is dropped, since that could hold a secret.
    const child = fork(program, { execArgv, env: {}, serialization: 'advanced', stdio: 'ignore' });
    child.on('message', (reply: Reply) => this.#pending.get(reply.id)?.resolve(reply));
    child.on('error', () => this.#forget(child)).on('exit', () => this.#forget(child));
    this.#idle = setTimeout(() => this.close(), idleMs);
    return child;
  }

  #forget(child: ChildProcess | undefined): void {
    if (child !== this.#child) return;
    clearTimeout(this.#idle);
    this.#child = undefined;
    const error = new Error(`the evaluator ended; expressions may use ${heapMiB} MiB of memory`);
    for (const reply of this.#pending.values()) reply.reject(error);
  }
}
