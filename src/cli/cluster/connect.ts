/** Loads the Kubernetes client only when a command runs, so that `--help` stays quick. */
import type { Connection, ConnectionFlags, Target } from './connection.ts';

export async function connect(flags: ConnectionFlags): Promise<Connection> {
  return (await import('./connection.ts')).connectionOf(flags);
}

export async function targetOf(name: string, flags: ConnectionFlags): Promise<Target> {
  return { ...(await connect(flags)), name };
}
