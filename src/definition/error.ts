/** A configuration that cannot run. */
export class DefinitionError extends Error {
  readonly reason: string;

  constructor(where: string, problem: string, reason = 'InvalidConfig') {
    super(`${where}: ${problem}`);
    this.reason = reason;
  }
}
