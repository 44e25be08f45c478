import * as fc from 'fast-check';

/** Checks a property with a fixed seed, so that a failure repeats. SEED tries others. */
export async function forAll(t, arbitraries, holds, numRuns = 300) {
  await fc.assert(fc.property(...arbitraries, holds), { seed: Number(process.env.SEED ?? 1), numRuns });
  t.pass();
}
