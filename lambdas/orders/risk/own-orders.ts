import type { Account } from '../../accounts/account.ts';
import { venueOf } from '../../accounts/connection.ts';
import { type Access, allows, type Credential, readCredential } from '../../accounts/credentials/credential.ts';
import { type Limits, limitExceeded } from '../../accounts/limits.ts';
import { noChange, rejected } from '../../domain/conclusion.ts';
import { heldSymbol } from '../../domain/fill.ts';
import type { Amend, Close, Instruction, OrderTarget, Owner } from '../../domain/instruction.ts';
import { isFinished } from '../../domain/liquidation.ts';
import type { Operation } from '../../domain/operation.ts';
import { hasFills, isResting, type Report } from '../../domain/report.ts';
import { mapReading, type Position, type Reading } from '../../domain/venue.ts';
import { compare, type Decimal, least } from '../../platform/decimal.ts';
import { type Refusal, refuse } from '../../platform/refusal.ts';
import { type Readiness, WAITING } from '../send/instructions/handler.ts';
import { readPosition } from '../send/instructions/target.ts';
import type { Job } from '../send/job.ts';
import { justSent } from '../send/liquidation/scope.ts';
import { readOperation } from '../store/operation-store.ts';
import { Ownership, type Stake, type Stakes } from './ownership.ts';

/** `ownOrdersOnly`: a key may change and close only what it opened. */

interface Key {
  /** That of the key itself, or of the one from which a token was first narrowed. */
  id: string;
  access: Access;
  limits?: Limits;
}

/** Undefined if the key may act on anything. An account's limit spares `manage`, so that someone can always get out. */
export function ownerOf(account: Account, { id: keyId, access, limits }: Key): Owner | undefined {
  if (limits?.ownOrdersOnly) return { keyId, scope: 'key' };
  return account.limits?.ownOrdersOnly && !allows(access, 'manage') ? { keyId, scope: 'account' } : undefined;
}

export const ownerFor = (account: Account, key: Credential | undefined): Owner | undefined =>
  key && ownerOf(account, { ...key.grant, id: key.grant.ancestors?.[0]?.id ?? key.id });

const notOwn = ({ scope }: Owner, why: string): Refusal =>
  limitExceeded(
    { name: 'ownOrdersOnly', scope, value: 'true' },
    `Under ownOrdersOnly, this key may change and close only what it opened. ${why}`,
  );

const unchecked = (message: string): Refusal =>
  refuse('venue_unreachable', `The request cannot be checked against ownOrdersOnly. ${message}`);

/**
 * `limit_exceeded` is final. Any other refusal says that the venue cannot tell just now. For an amendment, `target` is
 * what the venue has just shown of it.
 */
export async function refuseOthersWork(
  job: Job,
  owner: Owner,
  instruction: Instruction,
  target?: Report,
): Promise<Refusal | undefined> {
  switch (instruction.kind) {
    case 'place':
      return instruction.replaces && refuseOthersOrder(job, owner, { orderId: instruction.replaces.orderId });
    case 'cancel':
      return refuseOthersOrder(job, owner, instruction.target);
    case 'amend':
      return refuseAmendment(job, owner, instruction, target);
    case 'close': {
      const reading = await stakesIn(job, owner, instruction);
      return reading.kind === 'read' ? refuseClose(owner, instruction, reading.value) : unchecked(reading.message);
    }
  }
}

async function refuseOthersOrder(job: Job, owner: Owner, target: OrderTarget): Promise<Refusal | undefined> {
  const reading = await new Ownership(job, owner).ownsOrder(target);
  if (reading.kind === 'failed') return unchecked(reading.message);
  return reading.value ? undefined : notOwn(owner, 'It did not place this order.');
}

/** A position has one stop-loss and one take-profit, which close all of it. So it must be the key's alone. */
async function refuseAmendment(
  job: Job,
  owner: Owner,
  { target }: Amend,
  shown: Report | undefined,
): Promise<Refusal | undefined> {
  const refusal = 'positionId' in target ? undefined : await refuseOthersOrder(job, owner, target);
  if (refusal) return refusal;
  const report =
    shown ?? ('orderId' in target ? (await readOperation(job.context, target.orderId))?.report : undefined);
  const goesToPosition = hasFills(report) && !isResting(report) && !venueOf(job.context, job.account).stopLossIsOrder;
  const positionId = 'positionId' in target ? target.positionId : goesToPosition ? report?.positionId : undefined;
  if (positionId === undefined) return undefined;
  const reading = await stakesIn(job, owner, { positionId });
  if (reading.kind === 'failed') return unchecked(reading.message);
  const [stake] = reading.value.stakes;
  if (!stake) return shown && unchecked('The position did not show.');
  return refuseShare(owner, stake, stake.position.quantity);
}

function stakesIn(
  job: Job,
  owner: Owner,
  { positionId, byPositionId }: Pick<Close, 'positionId' | 'byPositionId'>,
): Promise<Reading<Stakes>> {
  return new Ownership(job, owner).stakes(async () => {
    const ids = byPositionId === undefined ? [positionId] : [positionId, byPositionId];
    const open: Position[] = [];
    for (const reading of await Promise.all(ids.map((id) => readPosition(job, id)))) {
      if (reading.kind === 'failed') return reading;
      if (reading.value) open.push(reading.value);
    }
    return { kind: 'read', value: open };
  });
}

const isShared = ({ position, share }: Stake): boolean => compare(share, position.quantity) < 0;

/** Without a `quantity`, any share will do. */
function refuseShare(owner: Owner, stake: Stake, quantity: Decimal | undefined): Refusal | undefined {
  const { position, share } = stake;
  if (share === '0') return notOwn(owner, `It opened none of position ${position.id}.`);
  return isShared(stake) && compare(quantity ?? share, share) > 0
    ? notOwn(owner, `It opened ${share} of the ${position.quantity} in position ${position.id}.`)
    : undefined;
}

/** A close by an opposite position has no quantity, so both must be the key's alone. */
const refuseClose = (owner: Owner, { quantity, byPositionId }: Close, { stakes }: Stakes): Refusal | undefined =>
  stakes.map((one) => refuseShare(owner, one, byPositionId ? one.position.quantity : quantity)).find(Boolean);

const ANOTHER_CLOSE = rejected(
  'limit_exceeded',
  "Under ownOrdersOnly, a key closes its share of a position one request at a time. This key's earlier close goes first.",
);

/** Prepares a close for no more than its key's share of the position, as that stands now. */
export async function withinOwnShare(
  job: Job,
  operation: Operation<Instruction & Close>,
  prepare: () => Promise<Readiness>,
): Promise<Readiness> {
  const { instruction } = operation;
  const owner = instruction.owner ?? (await ownerSinceAcceptance(job, operation));
  if (!owner) return prepare();

  const reading = await stakesIn(job, owner, instruction);
  if (reading.kind === 'failed') return WAITING;
  const { stakes, operations } = reading.value;
  const [stake] = stakes;
  if (!stake || (instruction.byPositionId && stakes.length < 2)) {
    const ids = [instruction.positionId, instruction.byPositionId];
    const mayYetShow = justSent(job, operations, job.context.clock.nowMs()).some(({ report }) =>
      ids.includes(report?.positionId ?? ''),
    );
    return mayYetShow ? WAITING : noChange('The position is not open.');
  }

  // Two closes that each took the whole share would take somebody else's too. Each is stored before it looks for others.
  const rivals = operations.filter((one) => one.id !== operation.id && isClosing(job, one, instruction, stake));
  if (rivals.some(({ progress }) => progress.state !== 'queued')) return WAITING;
  const refusal = refuseClose(owner, instruction, reading.value);
  if (refusal) return rejected('limit_exceeded', refusal.detail);
  if (isShared(stake) && rivals.length > 0) return rivals.some(({ id }) => id < operation.id) ? ANOTHER_CLOSE : WAITING;

  const readiness = await prepare();
  if (readiness.kind !== 'ready' || readiness.command.kind !== 'close' || instruction.byPositionId) return readiness;
  const { command } = readiness;
  if (command.position && command.position.side !== stake.position.side) return WAITING;
  // Even a position that is all the key's is closed by quantity, as another's order may add to it at any moment.
  const quantity = instruction.quantity ? command.quantity : least(stake.share, command.quantity);
  return { ...readiness, command: { ...command, positionId: stake.position.id, quantity } };
}

/** The account may have been given the limit while the close was queued. */
async function ownerSinceAcceptance({ context, account }: Job, { by }: Operation): Promise<Owner | undefined> {
  if (!account.limits?.ownOrdersOnly || by.credentialId === undefined) return undefined;
  return ownerFor(account, await readCredential(context, account.orgId, by.credentialId));
}

function isClosing({ context, account }: Job, other: Operation, close: Close, { position }: Stake): boolean {
  const { instruction, sentClose } = other;
  if (instruction.kind !== 'close' || isFinished(other)) return false;
  const named = sentClose?.positionId ?? heldSymbol(venueOf(context, account), instruction.positionId);
  return named === position.id || instruction.positionId === close.positionId;
}

/** The positions as the key's own liquidation sees them: each is as large as the key's share of it. */
export async function ownPositions(
  job: Job,
  owner: Owner,
  read: () => Promise<Reading<Position[]>>,
): Promise<Reading<Position[]>> {
  return mapReading(await new Ownership(job, owner).stakes(read), ({ stakes }) =>
    stakes.flatMap(({ position, share }) => (share === '0' ? [] : [{ ...position, quantity: share }])),
  );
}
