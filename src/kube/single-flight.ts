/** Runs the same work once for many callers. A caller who arrives during a run waits for the next, which starts after it. */
export class SingleFlight<Result = void> {
  readonly #flights = new Map<string, { running: Promise<Result>; next?: Promise<Result> }>();

  run(key: string, work: () => Promise<Result>): Promise<Result> {
    const flight = this.#flights.get(key);
    if (flight) {
      const again = (): Promise<Result> => this.run(key, work);
      return (flight.next ??= flight.running.then(again, again));
    }
    const running = work().finally(() => this.#flights.delete(key));
    this.#flights.set(key, { running });
    return running;
  }
}
