/** Tells a waiting test when an object has changed, which costs the API server far less than polling it. */
import { EventEmitter, once } from 'node:events';
import { pino } from 'pino';
import { Informer } from '../../src/kube/informer.ts';

/** A condition may depend on more than the object, and a watch may lag, so a test polls at this interval as well. */
const fallbackMs = 1000;

export class Changes {
  #events = new EventEmitter().setMaxListeners(0);
  /** By resource name. */
  #watches = new Map();

  constructor(client, namespace) {
    Object.assign(this, { client, namespace });
  }

  /** Resolves at the object's next change, or after a second. */
  next(type, name) {
    if (!this.#watches.has(type.plural)) this.#watch(type);
    return once(this.#events, `${type.plural}/${name}`, { signal: AbortSignal.timeout(fallbackMs) }).catch(() => {});
  }

  close() {
    for (const watch of this.#watches.values()) watch.abort();
  }

  #watch(type) {
    const watch = new AbortController();
    this.#watches.set(type.plural, watch);
    const informer = new Informer(this.client, type, { namespaces: [this.namespace], log: pino({ enabled: false }) });
    informer.onChange(({ metadata }) => this.#events.emit(`${type.plural}/${metadata.name}`), watch.signal);
    informer.start(watch.signal);
  }
}
