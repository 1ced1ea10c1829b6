import type { Context } from '../domain/context.ts';
import type { Refusal } from '../platform/refusal.ts';
import type { Write } from '../platform/table.ts';
import { auditWrites, type Happening } from './audit-event.ts';
import type { Fields } from './keyed-request.ts';
import type { Mutation } from './mutation.ts';
import { type Call, credentialRequest, retainedFromNow } from './mutation.ts';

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
export function changeMutation<A>(context: Context, call: Call, { fields, slow, plan }: ChangeSteps<A>): Mutation<A> {
  return {
    request: credentialRequest(context, call, fields),
    slow,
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
    replay: async ({ pointer, expiresAtMs }) => ({ value: JSON.parse(pointer), expiresAtMs }),
  };
}
