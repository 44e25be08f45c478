/** A sample of `npm run sweep`. SEED picks another. */
import test from 'ava';
import { chance } from '../../stress/harness.ts';
import { replay, replaysOf } from '../../stress/sweep/replay.ts';
import { scenarios } from '../../stress/sweep/scenario.ts';
import { providers } from '../../support/databases.ts';

for (const provider of providers) {
  for (const scenario of Object.keys(scenarios)) {
    test(`${provider}, ${scenario}: after a crash or a lost reply at a write, the operator reaches the same outcome and stops writing`, async (t) => {
      const baseline = await replay({ provider, scenario });
      t.deepEqual(baseline.violations, []);
      const { oneOf } = chance(`${provider} ${scenario} ${process.env.SEED ?? 1}`);
      // The last writes of a run do not happen in every run.
      const reachable = replaysOf(baseline).filter(({ channel, at }) => at <= baseline.writes[channel] * 0.7);
      for (const plans of Map.groupBy(reachable, ({ fault }) => fault).values()) {
        const { fault, channel, at, violations, injected } = await replay(oneOf(plans), baseline.outcome);
        t.deepEqual({ violations, injected }, { violations: [], injected: true }, `${fault} at ${channel} write ${at}`);
      }
    });
  }
}
