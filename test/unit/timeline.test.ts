import test from 'ava';
import * as fc from 'fast-check';
import { spansOf } from '../../src/dashboard/timeline.ts';
import { forAll } from '../support/property.ts';

test('spans fill the bar, each is visible, and a longer one is no narrower, whatever the clocks did', async (t) => {
  const time = fc.date({ min: new Date('2026-01-01'), max: new Date('2028-01-01'), noInvalidDate: true });
  await forAll(t, [fc.array(time, { minLength: 1, maxLength: 60, size: 'max' }), time], (times, now) => {
    const spans = spansOf(
      times.map((at) => ({ at: at.toISOString() })),
      now,
    );
    const ends = [0, ...spans.map(({ left, width }) => left + width)];
    const widths = spans.toSorted((a, b) => a.ms - b.ms).map(({ width }) => width);
    return (
      Math.abs(ends.at(-1) - 100) < 1e-6 &&
      spans.every(({ left }, index) => left === ends[index]) &&
      widths.every((width, index) => width >= (widths[index - 1] ?? 1))
    );
  });
});
