/** How a command enters a workspace. Pods outlive upgrades of Berth, so these paths can never change. */

export const runPath = '/run/berth';

/**
 * Runs a command as lifecycle commands are run, after `first`, which is shell.
 * A pod without probes is ready a moment before its entrypoint is.
 */
export function entering(command: string[], first = ''): string[] {
  const script = `until [ -e ${runPath}/ready ]; do sleep 0.05; done\n${first}\nexec /bin/sh ${runPath}/enter "$@"`;
  return ['/bin/sh', '-c', script, 'berth', ...command];
}
