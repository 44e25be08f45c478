import { InvalidArgumentError } from 'commander';
import { UserError } from '../../errors.ts';
import { exitCodes, exitReasonOf } from '../exit.ts';
import { printable } from './terminal.ts';

/** Prints an expected error, and sets the exit code. Any other error is a bug, and is rethrown with its stack. */
export async function reportError(cause: unknown): Promise<void> {
  const error = isExpected(cause) ? cause : (await import('../cluster/connection.ts')).toUserError(cause);
  if (!isExpected(error)) throw error;
  process.stderr.write(`error: ${printable(error.message)}\n`);
  process.exitCode = exitCodes[exitReasonOf(error)];
}

/** As with kubectl, an error for one name does not stop the others. */
export async function forEachName(names: string[], act: (name: string) => Promise<void>): Promise<void> {
  await Promise.all([...new Set(names)].map((name) => act(name).catch(reportError)));
}

function isExpected(error: unknown): error is Error {
  return error instanceof UserError || error instanceof InvalidArgumentError;
}
