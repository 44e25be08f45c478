import { join } from 'shlex';

/** Linux allows a variable 128 KiB, and a character takes up to four bytes. */
const variableSizedPieces = /.{1,30000}/gsu;

/**
 * The command that runs a shell script with these arguments, for a script that stays alive beside a user's command.
 * The first shell replaces itself at once, and passes the script and the arguments on in variables. On its command
 * line, a user's `pgrep -f` or `pkill -f` would match them.
 */
export function scriptCommand(script: string, args: string[], shell = '/bin/sh'): string[] {
  const pieces = `set -- ${join(args)}\n${script}`.match(variableSizedPieces)!;
  const names = pieces.map((_, index) => `_${index + 1}`);
  const exports = names.map((name, index) => `${name}="\${${index + 1}}"`).join(' ');
  const run = `eval "unset ${names.join(' ')};$${names.join('$')}"`;
  return [shell, '-c', `export ${exports}; exec "$0" -c '${run}'`, shell, ...pieces];
}
