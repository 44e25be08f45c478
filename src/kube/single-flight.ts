/** Runs the same work once for many callers. A caller who arrives during a run waits for the next, which starts after it. */
export class SingleFlight {
  readonly #flights = new Map<string, { running: Promise<void>; next?: Promise<void> }>();

  run(key: string, work: () => Promise<void>): Promise<void> {
    const flight = this.#flights.get(key);
    if (flight) {
      const again = (): Promise<void> => this.run(key, work);
      return (flight.next ??= flight.running.then(again, again));
    }
    const running = work().finally(() => this.#flights.delete(key));
    this.#flights.set(key, { running });
    return running;
  }
}
