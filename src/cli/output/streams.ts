/**
 * The standard streams of this process. Guarantee: it never exits with 0 after a write to stdout or stderr has failed.
 *
 * Node's own streams fall short in three ways. On a file they ignore a partial write, which is how a disk fills up.
 * On a block device or a folder they silently discard output and read nothing. And `process.exit` drops queued output.
 */
import { createReadStream, fstatSync, statSync, writeFileSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { devNull } from 'node:os';
import { Readable, type Writable } from 'node:stream';
import { messageOf } from '../../errors.ts';
import { exitCodes } from '../exit.ts';

interface WriteFailurePolicy {
  /** The exit code, unless the reader has merely closed its pipe. */
  exitCode: number;
  /** Runs before the process exits. */
  cleanUp?: () => Promise<void>;
}

const names = { 1: 'standard output', 2: 'standard error' };

let policy: WriteFailurePolicy = { exitCode: exitCodes.error };
let failure: { name: string; error: NodeJS.ErrnoException } | undefined;

/** Call this once, before anything is written. From then on, the first write that fails ends the process. */
export function guardOutput(): void {
  for (const stream of [process.stdout, process.stderr]) {
    const name = names[stream.fd];
    writeWholeChunks(stream, stream.fd);
    stream.on('error', (error) => {
      if (failure) return;
      failure = { name, error };
      if (policy.cleanUp) void policy.cleanUp().finally(() => process.exit());
      else process.exit();
    });
    // An exit straight after a write, as for --help, comes before the stream's error event.
    process.on('exit', () => {
      if (stream.errored) failure ??= { name, error: stream.errored };
    });
  }
  process.on('exit', reportFailure);
}

export function onWriteFailure(next: WriteFailurePolicy): void {
  policy = next;
}

/** Exits although stdin or a connection is still open, but not before a slow reader has taken all output. */
export async function flushAndExit(exitCode: number): Promise<never> {
  const pending = [process.stdout, process.stderr].filter((stream) => stream.writableLength > 0);
  await Promise.all(pending.map((stream) => new Promise((resolve) => stream.write('', resolve))));
  process.exit(exitCode);
}

/** Standard input, as a stream that fails if it cannot be read. */
export function standardInput(): Readable {
  if (process.stdin instanceof Socket) return process.stdin;
  // nohup opens /dev/null for writing only, so reading it would fail.
  const stats = fstatSync(0);
  if (stats.isCharacterDevice() && stats.rdev === statSync(devNull).rdev) return Readable.from([]);
  return createReadStream('', { fd: 0, autoClose: false });
}

/** Pipes and terminals are sockets, which handle partial writes themselves. */
function writeWholeChunks(stream: Writable, fd: number): void {
  if (stream instanceof Socket) return;
  stream._write = (chunk: Buffer, _encoding, done): void => {
    try {
      writeFileSync(fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

function reportFailure(): void {
  if (!failure) return;
  // The reader, such as `head`, has all that it wants. A socket says so with a reset if it had unread data.
  const isClosedPipe = failure.error.code === 'EPIPE' || failure.error.code === 'ECONNRESET';
  process.exitCode = isClosedPipe ? exitCodes.closedPipe : policy.exitCode;
  try {
    if (!isClosedPipe) writeSync(2, `error: cannot write to ${failure.name}: ${messageOf(failure.error)}\n`);
  } catch {
    // It is stderr that fails, so only the exit code can tell.
  }
}
