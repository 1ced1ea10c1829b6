import { auditWrites, type Happening } from '../audit/audit-event.ts';
import type { Context } from '../core/context.ts';
import type { Refusal } from '../core/refusal.ts';
import type { Write } from '../store/table.ts';
import { type Call, type Command, credentialRequest, retainedFromNow } from './command.ts';
import type { Fields } from './keyed-request.ts';

/** A mutation other than a trade: it is over when it commits. */
export interface Change<T> {
  kind: 'changed';
  value: T;
  writes: Write[];
  event: Happening;
  /** What a caller must look for, if it never learns whether this committed. */
  createdId?: string;
}

export const changed = <T>(value: T, type: string, details: Happening['details'], ...writes: Write[]): Change<T> => ({
  kind: 'changed',
  value,
  writes,
  event: { type, details },
});

/** The first caller is given `first`. The key record keeps only `replay`, which must hold no secret. */
export interface Answers<A> {
  first: A;
  replay: A;
}

export interface ChangeSteps<A> {
  fields: Fields;
  /** It checks a venue login, or calls out in some other way. */
  slow?: boolean;
  plan(): Promise<Change<Answers<A>> | Refusal>;
}

/** Commits the change, its audit event and its answer with the key. */
export function changeCommand<A>(
  context: Context,
  call: Call,
  { fields, slow = false, plan }: ChangeSteps<A>,
): Command<void, A> {
  return {
    call,
    request: credentialRequest(context, call, fields),
    isSlow: () => slow,
    read: async () => {},
    async plan() {
      const change = await plan();
      if (change.kind === 'refused') return change;
      const { value, writes, event, createdId } = change;
      const audit = auditWrites(context, call.caller.orgId, call.attribution, event);
      return {
        kind: 'planned',
        value: value.first,
        pointer: JSON.stringify(value.replay),
        writes: [...writes, ...audit],
        createdId,
        ...retainedFromNow(context),
      };
    },
    recall: async ({ pointer, expiresAtMs }) => ({ value: JSON.parse(pointer), expiresAtMs }),
  };
}
