/** A failure that the user can fix. Its message is one line that says how, and is shown without a stack trace. */
export class UserError extends Error {}

/** For a promise's `catch`: says what failed, why, and what to do about it. */
export const asUserError =
  (failure: string, advice: string) =>
  (cause: Error): never => {
    throw cause instanceof UserError ? cause : new UserError(`${failure} (${cause.message}). ${advice}`, { cause });
  };
