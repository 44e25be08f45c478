const units: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Both the CRDs' CEL rules and the operator use this pattern, so it must be valid in RE2 and in JavaScript. */
export const durationPattern = '^([0-9]+([.][0-9]+)?(ms|s|m|h|d))+$';

const durationRegExp = new RegExp(durationPattern);

export const durationAdvice = 'write a duration above zero, such as 500ms, 90s, 1h30m or 7d';

/** Converts a duration such as `1h30m` to milliseconds. Returns NaN for an invalid one. */
export function milliseconds(duration: string): number {
  if (!durationRegExp.test(duration)) return Number.NaN;
  const parts = [...duration.matchAll(/([0-9.]+)([a-z]+)/g)];
  return Math.round(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * units[unit!]!, 0));
}
