import type { Decimal } from '../platform/decimal.ts';
import type { Id } from './id.ts';
import type { Levels, Side, StatedTerms, Terms } from './terms.ts';

/** Options in the venue's own words, such as MetaTrader's `magic`. They are fingerprinted and passed on unread. */
export type Native = Record<string, unknown>;

/** One of our orders, or any order by the venue's own id. */
export type OrderTarget = { orderId: Id } | { venueOrderId: string };
export type Target = OrderTarget | { positionId: string };

export interface Place {
  kind: 'place';
  terms: Terms;
  /** What the venue calls the symbol, if the account's profile says. */
  venueSymbol?: string;
  /** Once that order's cancel is proven, `terms` become its last terms with these changes, less what it filled. */
  replaces?: { orderId: Id; cancelId: Id; changes: Partial<StatedTerms> };
}

export interface Cancel {
  kind: 'cancel';
  target: OrderTarget;
  forReplacement?: boolean;
}

export interface Amend {
  kind: 'amend';
  target: Target;
  /** `price` is the stop price of an order that has one, and otherwise its limit price. */
  changes: Levels & { price?: Decimal };
  /** The previous amendment of this target. They go one at a time, or neither could tell its effect from the other's. */
  after?: Id;
  /**
   * Written with the attempt, for telling afterwards whether it took effect. `part` says that it went to the position of
   * a part-filled order: as the first of two requests, or as the last.
   */
  sent?: { before: Levels; changes: Levels; part?: 'first' | 'position' };
}

export interface Close {
  kind: 'close';
  positionId: string;
  /** All of it, when absent. */
  quantity?: Decimal;
  /** An opposite position to close it against. */
  byPositionId?: string;
  /** The position as it stood before the first attempt, if it could be read. A later attempt closes no more of it. */
  held?: { side: Side; quantity: Decimal; symbol?: string };
}

/** A key that may change and close only what it opened. Stored format. */
export interface Owner {
  /** The key, or the one from which a token was first narrowed. */
  keyId: string;
  /** Whose limit it is. */
  scope: 'key' | 'account';
}

/** What an operation asks of the venue. Stored format. */
export type Instruction = (Place | Cancel | Amend | Close) & {
  native?: Native;
  /** The size and prices that a hook or a limit allowed. It is not sent with others. */
  approved?: Levels;
  /** It may not have a hook's consent, so it goes only if it adds or tightens a stop-loss. */
  onlyIfProtective?: boolean;
  /** It is beyond `maxNotional`, so it goes only if it still lessens the position once it is stored. */
  onlyIfReducing?: boolean;
  /** A cancel or a close by a key that is limited to some symbols, whose target could not be read when it was accepted. */
  symbolUnchecked?: boolean;
  /** Set if it was accepted under `ownOrdersOnly`. */
  owner?: Owner;
};

/** The order of ours that an instruction acts on, if any. */
export function targetOrderId(instruction: Instruction): Id | undefined {
  if (instruction.kind === 'place') return instruction.replaces?.orderId;
  return 'target' in instruction && 'orderId' in instruction.target ? instruction.target.orderId : undefined;
}
