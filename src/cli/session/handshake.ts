/** Connects to a workspace without running anything in it yet. The other side is handshake.sh. */
import { entering } from '../../api/entering.ts';
import { RemoteProcess } from '../../kube/remote-process.ts';
import { connectError, type WorkspaceContainer } from './container.ts';
import { readScript } from './scripts.ts';

const script = readScript('src/cli/session/handshake.sh');
const mark = 0x01;

/** The arguments that run a command as the remote user, once the CLI has called `release`. */
export function afterHandshake(command: string[]): string[] {
  return entering(command, script);
}

/** Resolves once the pod has answered. `command` must lead to one from `afterHandshake`. */
export async function connect(
  container: WorkspaceContainer,
  command: string[],
  stdin: 'pipe' | 'terminal',
): Promise<{ remote: RemoteProcess; processGroup: string }> {
  const signal = AbortSignal.timeout(container.connectTimeout);
  let remote: RemoteProcess | undefined;
  const disconnect = (): void => remote?.close();
  signal.addEventListener('abort', disconnect);
  try {
    remote = await RemoteProcess.start(container.config, container, command, { stdin, signal });
    // The shell may print a warning first, about a locale for example.
    return { remote, processGroup: /\d*$/.exec((await readToMark(remote)).before.toString())![0] };
  } catch (error) {
    disconnect();
    throw connectError(container, error, signal);
  } finally {
    signal.removeEventListener('abort', disconnect);
  }
}

/** Lets the command start. Resolves with any of its output that was read along with the end of the handshake. */
export async function release(remote: RemoteProcess, hasTerminal: boolean): Promise<Buffer> {
  await remote.write(Buffer.from('\n'));
  return hasTerminal ? (await readToMark(remote)).after : Buffer.alloc(0);
}

export interface KeepAwake {
  /** Resolves when the pod or the connection is gone. */
  lost: Promise<void>;
  close(): void;
}

/** Stays connected without running a command, which keeps the workspace from being stopped for idleness. */
export async function keepAwake(container: WorkspaceContainer): Promise<KeepAwake> {
  const { remote } = await connect(container, afterHandshake([]), 'pipe');
  const close = (): void => remote.close();
  return { lost: readToMark(remote).then(close, close), close };
}

async function readToMark(remote: RemoteProcess): Promise<{ before: Buffer; after: Buffer }> {
  let read = Buffer.alloc(0);
  for await (const { data } of remote.output()) {
    read = Buffer.concat([read, data]);
    const at = read.indexOf(mark);
    if (at >= 0) return { before: read.subarray(0, at), after: read.subarray(at + 1) };
  }
  throw new Error(read.toString() || `its shell exited with code ${remote.exitCode()}`);
}
