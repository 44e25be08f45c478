import { readAsset } from '../../assets.ts';

/** A shell script to send to a pod. It travels in a URL and ends up in audit logs, so its comments are dropped. */
export function readScript(path: string): string {
  return readAsset(path).replaceAll(/^\s*#.*\n/gm, '');
}
