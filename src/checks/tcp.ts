/** The `tcp` check: opens a connection and closes it again. */
import { once } from 'node:events';
import { connect } from 'node:net';
import type { CheckSpec } from '../api/checks.ts';
import { rethrowUnreachable } from '../egress/request.ts';
import type { Check, CheckContext } from './check.ts';

export function tcpCheck(spec: CheckSpec<'tcp'>, { guard, namespace }: CheckContext): Check {
  return {
    async ask(signal) {
      const target = await guard.resolve(namespace, spec);
      signal.throwIfAborted();
      const socket = connect(target);
      try {
        await once(socket, 'connect', { signal }).catch(rethrowUnreachable);
      } finally {
        socket.destroy();
      }
      return { summary: `${spec.host}:${spec.port} accepted a connection`, byDefault: 'met', variables: {}, text: '' };
    },
  };
}
