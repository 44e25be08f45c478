/** An error that the user must fix, such as a wrong flag. It is printed as one line, without a stack trace. */
export class UserError extends Error {}

/** The message of any thrown value, on one line. */
export function messageOf(error: unknown): string {
  // When every address of a host refuses a connection, Node throws an AggregateError with an empty message.
  if (error instanceof AggregateError) return messageOf(error.errors[0]);
  return (error instanceof Error ? error.message : String(error)).replaceAll(/\s+/g, ' ').trim();
}
