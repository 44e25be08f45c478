import type { KubeObject } from './objects.ts';

/** A map of objects that can also be searched by label. A label is indexed when it is first searched for. */
export class IndexedMap<T extends KubeObject> extends Map<string, T> {
  readonly #labels = new Set<string>();
  readonly #index = new Map<string, Set<string>>();

  labelled(namespace: string, label: string, value?: string): T[] {
    if (!this.#labels.has(label)) {
      this.#labels.add(label);
      for (const [key, object] of this) this.#addToIndex(key, object);
    }
    return Array.from(this.#index.get(indexKeyOf(namespace, label, value)) ?? [], (key) => this.get(key)!);
  }

  override set(key: string, object: T): this {
    this.#removeFromIndex(key, this.#indexKeysOf(object));
    this.#addToIndex(key, object);
    return super.set(key, object);
  }

  override delete(key: string): boolean {
    this.#removeFromIndex(key, []);
    return super.delete(key);
  }

  #addToIndex(key: string, object: T): void {
    for (const indexKey of this.#indexKeysOf(object))
      this.#index.set(indexKey, (this.#index.get(indexKey) ?? new Set<string>()).add(key));
  }

  /** An object whose label is unchanged keeps its position in the index, so the oldest come first. */
  #removeFromIndex(key: string, kept: string[]): void {
    const before = this.get(key);
    for (const indexKey of before ? this.#indexKeysOf(before) : []) {
      const keys = this.#index.get(indexKey)!;
      if (!kept.includes(indexKey) && keys.delete(key) && keys.size === 0) this.#index.delete(indexKey);
    }
  }

  #indexKeysOf({ metadata: { namespace, labels = {} } }: T): string[] {
    const present = [...this.#labels].filter((label) => Object.hasOwn(labels, label));
    return present.flatMap((label) => [indexKeyOf(namespace, label), indexKeyOf(namespace, label, labels[label])]);
  }
}

function indexKeyOf(namespace: string, label: string, value?: string): string {
  return `${namespace} ${label} ${value ?? '*'}`;
}
