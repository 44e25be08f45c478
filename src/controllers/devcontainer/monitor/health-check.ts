/** One health check, made with the checks that Watchers use. */
import { isIPv6 } from 'node:net';
import type { Health } from '../../../api/health.ts';
import { containerName } from '../../../api/devcontainer.ts';
import { messageOf } from '../../../errors.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { Unfinished } from '../../../kube/exec.ts';
import type { Pod } from '../../../kube/objects.ts';
import { unguarded } from '../../../egress/guard.ts';
import type { Check } from '../../../checks/check.ts';
import { execCheck } from '../../../checks/exec/check.ts';
import { httpCheck } from '../../../checks/http.ts';
import { tcpCheck } from '../../../checks/tcp.ts';

/** Resolves with nothing when the check could not be made: trouble with the API server must restart nobody. */
export async function examine(
  health: Health,
  pod: Pod,
  client: KubeClient,
  timeoutMs: number,
  stop: AbortSignal,
): Promise<{ problem?: string } | undefined> {
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const { byDefault, summary } = await checkOf(health, pod, client).ask(AbortSignal.any([stop, timeout]));
    return { problem: byDefault === 'met' ? undefined : summary };
  } catch (error) {
    if (stop.aborted || (health.exec && !(error instanceof Unfinished))) return undefined;
    return { problem: timeout.aborted ? `no answer within ${timeoutMs} ms` : messageOf(error) };
  }
}

function checkOf({ exec, http, tcp }: Health, { metadata, status }: Pod, client: KubeClient): Check {
  // The only address is that of Berth's own pod, as the kubelet reported it.
  const context = { client, guard: unguarded, namespace: metadata.namespace };
  const host = status!.podIP!;
  if (tcp) return tcpCheck({ host, port: tcp.port }, context);
  if (http)
    return httpCheck({ url: `http://${isIPv6(host) ? `[${host}]` : host}:${http.port}${http.path ?? '/'}` }, context);
  // Through a shell, a program that is missing is an exit code, and so a failure.
  const command = ['/bin/sh', '-c', 'exec "$@"', 'health', ...exec!.command];
  return execCheck({ pod: metadata.name, container: containerName, command }, context);
}
