import type { Arrival, LedgerOrder } from '../brokers/simulated-broker.ts';
import { amendmentOf } from './amendments.ts';
import type { Claim, Evidence, Instruction, Intent } from './evidence.ts';
import { History } from './history.ts';
import { fillsOf, type View } from './views.ts';

/** An operation or a batch, with everything that was said of it. */
export interface Subject {
  intent: Intent;
  /** As it finally stands. */
  view: View;
  claims: Claim[];
  /** It was accepted between these two times. */
  acceptedFromMs: number;
  acceptedByMs: number;
}

export interface Operation<I extends Instruction = Instruction> extends Subject {
  /** What the bot asked of it. */
  instruction: I;
  /** Its requests that reached the broker. Cancels of one order are all alike, so each is given them all. */
  arrivals: Arrival[];
}

export type OperationOf<Kind extends Instruction['kind']> = Operation<Instruction & { kind: Kind }>;

export const isKind = <Kind extends Instruction['kind']>(
  operation: Operation,
  kind: Kind,
): operation is OperationOf<Kind> => operation.instruction.kind === kind;

/** The evidence, joined: each operation with its intent, and with what the broker received for it. */
export class Records {
  readonly evidence: Evidence;
  readonly history: History;
  readonly operations: Operation[] = [];
  readonly batches: Subject[] = [];
  /** Operations that no bot asked for, and requests that belong to no operation. */
  readonly unwanted: View[] = [];
  readonly unclaimed: Arrival[] = [];
  readonly #byKey: Map<string, Operation[]>;
  readonly #byRef: Map<string | undefined, Operation[]>;
  readonly #byTarget: Map<string | undefined, Operation[]>;

  constructor(evidence: Evidence) {
    this.evidence = evidence;
    this.history = new History(evidence);
    const intents = new Map(evidence.intents.map((intent) => [intent.key, intent]));
    for (const view of evidence.batches) {
      const intent = intents.get(view.idempotencyKey ?? '');
      if (intent) this.batches.push(this.#subject(intent, view));
    }
    for (const view of evidence.operations) {
      const intent = intents.get(view.idempotencyKey ?? '');
      const instruction = intent && this.#instructionOf(intent, view);
      if (intent && instruction) this.operations.push({ ...this.#subject(intent, view), instruction, arrivals: [] });
      else this.unwanted.push(view);
    }
    this.#byKey = Map.groupBy(this.operations, ({ intent }) => intent.key);
    this.#byRef = Map.groupBy(this.operations, ({ view }) => fillsOf(view)?.ref);
    this.#byTarget = Map.groupBy(this.operations, ({ instruction }) =>
      'target' in instruction ? this.#nameOf(instruction.target) : undefined,
    );
    for (const arrival of evidence.ledger.arrivals) {
      const senders = this.#sendersOf(arrival);
      if (senders.length === 0) this.unclaimed.push(arrival);
      for (const sender of senders) sender.arrivals.push(arrival);
    }
  }

  operationsOf({ key }: Intent): Operation[] {
    return this.#byKey.get(key) ?? [];
  }

  withRef(ref: string | undefined): Operation | undefined {
    return this.#byRef.get(ref ?? '')?.[0];
  }

  /** The operations of one kind that name this order. */
  actingOn<Kind extends Instruction['kind']>(target: string | undefined, kind: Kind): OperationOf<Kind>[] {
    return (this.#byTarget.get(this.#nameOf(target ?? '')) ?? []).filter((operation) => isKind(operation, kind));
  }

  /** The broker's record of the order that an operation makes. */
  orderOf({ view }: Operation): LedgerOrder | undefined {
    return this.history.order(fillsOf(view)?.ref);
  }

  #nameOf(target: string): string {
    return this.history.order(target)?.id ?? target;
  }

  #sendersOf(arrival: Arrival): Operation[] {
    if (arrival.kind === 'cancel') return this.actingOn(arrival.orderId, 'cancel');
    const sender = arrival.kind === 'amend' ? amendmentOf(this, arrival) : this.withRef(arrival.ref);
    return sender ? [sender] : [];
  }

  #subject(intent: Intent, view: View): Subject {
    const { nowMs, skewMs, commitMs } = this.evidence;
    const heard = intent.heard.flatMap(({ view: answer, status, askedAtMs, heardAtMs }) =>
      (status < 300 || status === 424 ? [answer, ...(answer.legs ?? [])] : [])
        .filter(({ operationId }) => operationId === view.operationId)
        .map((said) => ({ view: said, askedAtMs, heardAtMs })),
    );
    const createdAtMs = Date.parse(view.createdAt ?? '');
    return {
      intent,
      view,
      claims: [...heard, { view, askedAtMs: nowMs, heardAtMs: nowMs }],
      acceptedFromMs: Math.max(intent.askedAtMs, createdAtMs - skewMs),
      acceptedByMs: Math.min(createdAtMs + commitMs, ...heard.map(({ heardAtMs }) => heardAtMs)),
    };
  }

  /** The bot names what it can. Only a cancel-all's or a liquidation's targets are taken from the API. */
  #instructionOf({ wish, route }: Intent, view: View): Instruction | undefined {
    switch (wish.kind) {
      case 'batch': {
        const legs = this.evidence.batches.find(({ operationId }) => operationId === view.batchId)?.legs ?? [];
        return wish.legs[legs.findIndex(({ operationId }) => operationId === view.operationId)];
      }
      case 'replace':
        return view.kind === 'cancel' ? { kind: 'cancel', target: wish.target } : wish;
      case 'cancel_all':
      case 'liquidate':
      case 'close_symbol':
        if (view.kind === 'cancel' && wish.kind !== 'close_symbol')
          return { kind: 'cancel', target: view.order?.ref ?? view.venueOrderId ?? '' };
        if (view.kind !== 'close' || wish.kind === 'cancel_all') return undefined;
        return { kind: 'close', positionId: view.positionId ?? '', resends: route === 'v1' };
      default:
        return wish.kind === view.kind ? wish : undefined;
    }
  }
}
