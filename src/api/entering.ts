/** How a command enters a workspace. Pods outlive upgrades of Berth, so these paths can never change. */

export const runPath = '/run/berth';

/**
 * Runs a command in the same way as the lifecycle commands, after the shell code in `first`.
 * It waits for the file `ready`, because a pod without probes is Ready a moment before its entrypoint has finished.
 */
export function entering(command: string[], first = ''): string[] {
  const script = `until [ -e ${runPath}/ready ]; do sleep 0.05; done\n${first}\nexec /bin/sh ${runPath}/enter "$@"`;
  return ['/bin/sh', '-c', script, 'berth', ...command];
}
