import { setImmediate as yieldToTimers } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import { messageOf, UserError } from '../errors.ts';
import type { Client, Driver } from './driver.ts';
import { migrate, SchemaTooNew } from './migrate.ts';
import { driverFor } from './url.ts';

/** One less than the size of the PostgreSQL pool, which leaves a connection for the writer. */
const maxReaders = 4;

/** All access to the database goes through this class, which migrates it before the first query. */
export class Database {
  readonly driver: Driver;
  readonly #log: Logger;
  readonly #limit: LimitFunction;
  readonly #readers = pLimit(maxReaders);
  #client?: Promise<Client>;

  private constructor(driver: Driver, log: Logger) {
    this.driver = driver;
    this.#log = log;
    this.#limit = pLimit(driver.concurrency);
  }

  /** Rejects if the URL is wrong or the schema is too new. A database that is only down is retried on each use. */
  static async open(url: string, log: Logger): Promise<Database> {
    const database = new Database(await driverFor(url), log);
    try {
      await database.use(async () => {});
    } catch (error) {
      const { driver } = database;
      if (error instanceof SchemaTooNew) throw error;
      if (driver.isMisconfigured(error))
        throw new UserError(`cannot use the database ${driver.location}: ${messageOf(error)}`);
    }
    return database;
  }

  use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    return this.#readers(() => this.useWithPriority(work));
  }

  /** Skips the readers' queue. It is for the writer, which would mistake a long wait for an outage. */
  useWithPriority<T>(work: (client: Client) => Promise<T>): Promise<T> {
    return this.#limit(async () => {
      // SQLite is synchronous, so a long queue of work would starve the timer that renews the Lease.
      await yieldToTimers();
      return work(await (this.#client ??= this.#connect()));
    });
  }

  /** Closes every connection. The next use opens new ones, and so reaches the new primary after a failover. */
  disconnect(): Promise<void> {
    return this.#limit(async () => {
      const client = this.#client;
      this.#client = undefined;
      await client?.then((it) => it.$disconnect()).catch(() => {});
    });
  }

  /** Checks the schema again. A newer replica may have migrated it since this one connected. */
  migrate(): Promise<void> {
    return this.useWithPriority(() => this.#migrate());
  }

  async #migrate(): Promise<void> {
    for (const migration of await migrate(this.driver)) this.#log.info({ migration }, 'applied a migration');
  }

  async #connect(): Promise<Client> {
    try {
      await this.#migrate();
      return await this.driver.connect();
    } catch (error) {
      this.#client = undefined;
      throw error;
    }
  }
}
