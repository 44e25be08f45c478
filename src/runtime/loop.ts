/**
 * The loop that every controller runs for one object: observe, decide, act, and again, until there is nothing to do but
 * wait. Only then is the status written.
 *
 * - `observe` only reads caches and memory. It is synchronous, so nothing changes between it and the start of `act`.
 * - `decide` is pure. It alone chooses a phase or a verdict.
 * - `act` carries out one step, and returns what it learned as facts. It chooses nothing.
 */

/** A cache is behind the cluster. The reconcile is retried, and nothing is logged. */
export class StaleCache extends Error {}

/** The step that ends a reconcile. The key runs again at `until`, or sooner if something changes. */
export interface Wait {
  do: 'wait';
  until?: Date;
}

export interface Loop<Observed, Step extends { do: string }, Facts> {
  /** `facts` holds what the earlier steps of this reconcile returned, the later ones laid over the earlier. */
  observe(facts: Partial<Facts>): Observed;
  decide(observed: Observed, now: Date): Step;
  act(
    step: Exclude<Step, Wait>,
    observed: Observed,
    facts: Partial<Facts>,
  ): Promise<Partial<Facts> | void> | Partial<Facts> | void;
}

/** Guards against a reconcile that never settles. */
const maxSteps = 40;

/** Resolves with the last observation and the decision to wait, from which the caller writes the status. */
export async function converge<Observed, Step extends { do: string }, Facts>(
  loop: Loop<Observed, Step, Facts>,
): Promise<{ observed: Observed; wait: Extract<Step, Wait>; facts: Partial<Facts> }> {
  const facts: Partial<Facts> = {};
  for (let steps = 0; steps < maxSteps; steps++) {
    const observed = loop.observe(facts);
    const step = loop.decide(observed, new Date());
    if (step.do === 'wait') return { observed, wait: step as Extract<Step, Wait>, facts };
    Object.assign(facts, await loop.act(step as Exclude<Step, Wait>, observed, facts));
  }
  throw new StaleCache();
}

/** The earliest of the times that are set. */
export function earliest(...times: (Date | undefined)[]): Date | undefined {
  return times.reduce((first, time) => (time && !(first && first <= time) ? time : first), undefined);
}
