/** Label selectors: validated, matched against labels, or written as a query for the API server. Pure. */

export interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: Requirement[];
}

interface Requirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: string[];
}

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: Selector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]): Requirement => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...equalities, ...matchExpressions];
}

export function matchesSelector(selector: Selector, labels: Record<string, string> = {}): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const exists = Object.hasOwn(labels, key);
    const isIn = exists && values.includes(labels[key]!);
    return { In: isIn, NotIn: !isIn, Exists: exists, DoesNotExist: !exists }[operator];
  });
}

const labelName = '[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?';
const labelKey = new RegExp(`^(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?/)?${labelName}$`);
const labelValue = new RegExp(`^(?:${labelName})?$`);

/** Names the first key or value that no label can have. In `selectorText` it could change the query's meaning. */
export function selectorProblem(selector: Selector): string | undefined {
  for (const { key, values = [] } of requirementsOf(selector)) {
    if (!labelKey.test(key)) return `${JSON.stringify(key)} is not a valid label key`;
    const invalid = values.find((value) => !labelValue.test(value));
    if (invalid !== undefined) return `${JSON.stringify(invalid)} is not a valid label value`;
  }
  return undefined;
}

export function selectorText(selector: Selector): string {
  return requirementsOf(selector)
    .map(({ key, operator, values = [] }) => {
      const set = `(${values.join()})`;
      return { In: `${key} in ${set}`, NotIn: `${key} notin ${set}`, Exists: key, DoesNotExist: `!${key}` }[operator];
    })
    .join();
}
