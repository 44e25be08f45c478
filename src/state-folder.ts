import { homedir } from 'node:os';
import { join } from 'node:path';

/** The folder in which Berth keeps its state on the user's own machine. */
export function stateFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'berth');
}
