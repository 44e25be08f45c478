const exponents: Record<string, number> = { n: -3, u: -2, m: -1, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** Converts a Kubernetes quantity such as `1.5Gi` or `500m` to a number. */
export function parseQuantity(quantity: string | number): number {
  const [, number, prefix, binary] = /^(.*?)(?:([numkKMGTPE])(i)?)?$/.exec(String(quantity))!;
  return Number(number) * (binary ? 1024 : 1000) ** (prefix ? exponents[prefix]! : 0);
}
