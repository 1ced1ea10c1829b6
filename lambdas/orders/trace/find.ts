import type { Account } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import type { Caller } from '../../domain/attribution.ts';
import type { Submission } from '../../domain/batch.ts';
import { type Context, stopAtMs } from '../../domain/context.ts';
import { accountIdOf, idOfRef, idsWithin } from '../../domain/id.ts';
import type { Operation } from '../../domain/operation.ts';
import { concurrently } from '../../platform/concurrently.ts';
import type { Refusal } from '../../platform/refusal.ts';
import { collect } from '../../platform/table.ts';
import { readTradingKey } from '../accept/named-submissions.ts';
import { readSubmission } from '../accept/trading-request.ts';
import { metered } from '../send/meter.ts';
import { unreadable } from '../send/snapshots.ts';
import { readBatch, readLegs } from '../store/batch-store.ts';
import { usesOf } from '../store/client-order-id.ts';
import { operationsOf } from '../store/list-operations.ts';
import { readOperation } from '../store/operation-store.ts';

const ACCOUNTS_AT_ONCE = 16;
/** How many of an account's latest operations are searched for a venue's id, before the venue itself is asked. */
const RECENT_OPERATIONS = 500;

/** The trades that go by this name, as one of Orderonce's ids or one of the caller's. It may be several things at once. */
export async function findOurs(
  context: Context,
  caller: Caller,
  accounts: Account[],
  name: string,
): Promise<Submission[]> {
  const byId = idsWithin(name).map(async ({ prefix, id }): Promise<Submission | undefined> => {
    if (prefix !== 'bat')
      return accounts.some((one) => one.id === accountIdOf(id)) ? readOperation(context, id) : undefined;
    const batch = await readBatch(context, id);
    return batch?.orgId === caller.orgId ? readLegs(context, batch) : undefined;
  });
  const byAccount = concurrently(accounts, ACCOUNTS_AT_ONCE, async (account) => {
    const pointers = await usesOf(context, account.id, name);
    return Promise.all([byRef(context, account, name), ...pointers.map((pointer) => readSubmission(context, pointer))]);
  });
  const byKey = readTradingKey(context, caller, { key: name }).then(({ trade }) => trade);
  const found = await Promise.all([Promise.all(byId), byKey, byAccount]);
  return found.flat(2).filter((trade) => trade !== undefined);
}

/** By the venue's id for an order, an execution or a position. */
export async function findAtVenue(context: Context, account: Account, name: string): Promise<Operation[] | Refusal> {
  const recent = await collect(operationsOf(context, account.id, { limit: RECENT_OPERATIONS }), RECENT_OPERATIONS);
  const known = recent.filter((operation) => venueIdsOf(operation).includes(name));
  if (known.length > 0 || !account.sealedSecrets || !/^\w[\w.:-]{0,99}$/.test(name)) return known;

  const job = metered({ context, account }, 'refresh');
  const reading = await venueOf(job.context, account).refsOf?.(name, stopAtMs(context));
  if (reading?.kind === 'failed') return unreadable(job, `Only the venue may know this id. ${reading.message}`);
  const found = await Promise.all((reading?.value ?? []).map((ref) => byRef(context, account, ref)));
  return found.filter((operation) => operation !== undefined);
}

const venueIdsOf = ({ report }: Operation): unknown[] => [
  report?.venueOrderId,
  report?.positionId,
  ...(report?.executions ?? []).map(({ id }) => id),
  ...(report?.legs ?? []).map(({ venueOrderId }) => venueOrderId),
];

async function byRef(context: Context, account: Account, ref: string): Promise<Operation | undefined> {
  const id = idOfRef(account.id, ref);
  return id === undefined ? undefined : readOperation(context, id);
}
