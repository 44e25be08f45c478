/** Counts what is running, in all and for each group, against a limit on each. */
export class ConcurrencyQuota {
  readonly #limits: { total: number; perGroup: number };
  readonly #byGroup = new Map<string, number>();
  #total = 0;

  constructor(limits: { total: number; perGroup: number }) {
    this.#limits = limits;
  }

  get isFull(): boolean {
    return this.#total >= this.#limits.total;
  }

  /** `factor` stretches the group's limit. */
  hasRoomIn(group: string, factor = 1): boolean {
    return (this.#byGroup.get(group) ?? 0) < factor * this.#limits.perGroup;
  }

  /** Counts one more, and returns the function that stops counting it. */
  acquire(group: string): () => void {
    this.#add(group, 1);
    return () => this.#add(group, -1);
  }

  #add(group: string, change: number): void {
    const count = (this.#byGroup.get(group) ?? 0) + change;
    this.#total += change;
    if (count === 0) this.#byGroup.delete(group);
    else this.#byGroup.set(group, count);
  }
}
