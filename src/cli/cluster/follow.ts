import { EventEmitter, on } from 'node:events';
import { messageOf } from '../../errors.ts';
import type { KubeClient, Selection } from '../../kube/client.ts';
import type { Kind, KubeObject } from '../../kube/objects.ts';
import { Reflector } from '../../kube/reflector.ts';
import { hasCode } from '../../kube/transport.ts';
import { Exit } from '../exit.ts';
import { say } from '../output/terminal.ts';
import { missing, type Target } from './connection.ts';
import { timerDelay } from '../../timers.ts';

/** The objects as they are now and after each change. It outlasts any outage, and throws when it is not allowed. */
export async function* follow<T extends KubeObject>(
  client: KubeClient,
  kind: Kind<T>,
  selection: Selection,
  signal?: AbortSignal,
): AsyncGenerator<T[]> {
  const [changes, done] = [new EventEmitter(), new AbortController()];
  let objects: T[] = [];
  let isInterrupted = false;
  const publish = (now: T[]): void => void changes.emit('change', (objects = now));
  const without = ({ metadata }: T): T[] => objects.filter((other) => other.metadata.uid !== metadata.uid);
  const reflector = new Reflector(client, kind, selection, {
    listed: publish,
    put: (object) => publish([...without(object), object]),
    removed: (object) => publish(without(object)),
    health(error) {
      if (hasCode(error, 401, 403)) changes.emit('error', error);
      else if (error && !isInterrupted && !hasCode(error, 410)) say(`${messageOf(error)}; trying again`);
      isInterrupted = error !== undefined;
    },
  });
  const events = on(
    changes.on('error', () => {}),
    'change',
    { signal },
  );
  void reflector.run(done.signal);
  try {
    for await (const [now] of events) yield now as T[];
  } finally {
    done.abort();
  }
}

/** Resolves with the first state of an object that passes the test. `timeoutMs` may be Infinity. */
export async function until<T extends KubeObject>(
  kind: Kind<T>,
  target: Target,
  passes: (object: T) => boolean | Promise<boolean>,
  timeoutMs: number,
): Promise<T> {
  const { client, namespace, name } = target;
  // A timer cannot count further, and 24 days is as good as for ever.
  const deadline = AbortSignal.timeout(timerDelay(timeoutMs));
  try {
    for await (const [object] of follow(
      client,
      kind,
      { namespace, fieldSelector: `metadata.name=${name}` },
      deadline,
    )) {
      if (await passes(object ?? missing(kind, target))) return object!;
    }
  } catch (error) {
    if (!deadline.aborted) throw error;
  }
  throw new Exit('timedOut', `gave up waiting for ${name}, which carries on; --timeout allows longer`);
}
