/** A configuration that Berth cannot run. The message starts with `file:line`, and `reason` goes in the status. */
export class DefinitionError extends Error {
  readonly reason: string;

  constructor(where: string, problem: string, reason = 'InvalidConfig') {
    super(`${where}: ${problem}`);
    this.reason = reason;
  }
}
