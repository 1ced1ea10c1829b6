/** A failure that the user can mend. Its message is one line that says how, and is shown without a stack trace. */
export class UserError extends Error {}
