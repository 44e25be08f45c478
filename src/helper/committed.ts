import { relative } from 'node:path';
import type { Checkout } from './checkout.ts';
import { gitReading } from './git-reading.ts';

/**
 * Reads a checkout, but takes files of variables as they were committed. What is read ends up in a log, an annotation
 * and the pod's spec, and users keep their tokens in an uncommitted `.env`.
 */
export function withCommittedVariables(checkout: Checkout, notices: string[]): Checkout['read'] {
  return (path) => {
    if (/\.(jsonc?|ya?ml)$/i.test(path)) return checkout.read(path);
    const written = checkout.peek(path);
    if (written === undefined) return undefined;
    if (!Object.hasOwn(checkout.files, path)) {
      const blob = `HEAD:${relative(checkout.folder, checkout.locate(path)!)}`;
      checkout.files[path] = gitReading(checkout.folder, ['cat-file', 'blob', blob]).stdout;
      if (checkout.files[path] !== written.replaceAll('\r\n', '\n') && checkout.files[path] !== written) {
        notices.push(`${path}: only what is committed is used, since it may hold secrets; put those in spec.envFrom`);
      }
    }
    return checkout.files[path];
  };
}
