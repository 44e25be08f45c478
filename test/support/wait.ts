import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

/**
 * Polls until the value passes the test, and resolves with it. The timeout is generous, because the machine may be busy.
 * `nextChange` returns a promise that resolves when another read is worthwhile, and takes the place of the interval.
 */
export async function until(read, passes = Boolean, { timeoutMs = 60_000, everyMs = 50, nextChange } = {}) {
  const caller = new Error();
  const deadline = Date.now() + timeoutMs;
  for (let round = 0; ; round++) {
    const changed = nextChange?.();
    const value = await read();
    if (passes(value)) return value;
    if (Date.now() > deadline) {
      caller.message = `gave up waiting for ${String(passes === Boolean ? read : passes)}\nlast: ${inspect(value?.status ?? value, { depth: 3, breakLength: 160 })}`;
      throw caller;
    }
    await (changed ?? sleep(round < 20 ? everyMs : 3 * everyMs));
  }
}
