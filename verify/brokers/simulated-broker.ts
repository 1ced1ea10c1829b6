import type { Answer, Question } from '../exchange.ts';

/**
 * One account at an imitation of a broker, for the simulator, the chaos run and the tests. It shares no code with the
 * product. Its ledger is the truth, in the same words whichever protocol it speaks, and whatever it showed or hid.
 */
export interface SimulatedBroker {
  /** The `venue` with which the account is registered, but for its `baseUrl`. */
  readonly login: object;
  answer(question: Question): Answer;
  /** Fills the resting orders and triggers the stops that this price reaches. */
  movePrice(price: number | string, symbol?: string): void;
  /** The next order or close that can fill fills only this much. The rest fills when the price is next moved. */
  fillPart(quantity: number | string): void;
  /** The next trade request is refused for good, in the protocol's own words. It is in the ledger, not executed. */
  refuseNext(): void;
  /** What the next trade request does is left out of every read for this long. */
  showLate(ms: number): void;
  /** Moves the equity that the account shows. Trades do not move it. */
  moveEquity(change: number): void;
  ledger(): Ledger;
}

export interface BrokerOptions {
  nowMs(): number;
  /** Between 0 and 1. Ids come from it, so that a seed repeats a run. */
  fraction(): number;
  /** In any sliding minute, reads included. Beyond it the answer is the protocol's 429. */
  requestsPerMinute: number;
}

export type Side = 'buy' | 'sell';

/** A level that is not set is absent. */
export interface Levels {
  limitPrice?: number;
  stopPrice?: number;
  stopLoss?: number;
  takeProfit?: number;
}

/** A trade request that was not turned away unread, as a 429 is. Only what it stated is set. */
export interface Arrival extends Levels {
  atMs: number;
  /** Alpaca has no close: there it arrives as a `place`. */
  kind: 'place' | 'cancel' | 'amend' | 'close';
  /** It has taken effect. For a request that was accepted provisionally, this turns true when it is carried out. */
  executed: boolean;
  /** The broker said no, whether or not its answer got back. */
  refused: boolean;
  ref?: string;
  /** The `LedgerOrder.id` of the order that it made or named. For a request about a leg, that of the leg's parent. */
  orderId?: string;
  /** The `LedgerPosition.id` of the position that it named. */
  positionId?: string;
  symbol?: string;
  side?: Side;
  type?: 'market' | 'limit' | 'stop' | 'stop_limit';
  quantity?: number;
}

/** An order over its whole life. What an amendment makes of it at Alpaca is the same order, and a leg is a level. */
export interface LedgerOrder extends Levels {
  /** Its first id. */
  id: string;
  /** Every id that the broker has shown for it or for its legs. */
  aliases: string[];
  /** As it was sent, even if the broker shows it garbled. */
  ref?: string;
  symbol: string;
  side: Side;
  type: NonNullable<Arrival['type']>;
  quantity: number;
  filled: number;
  state: 'working' | 'filled' | 'canceled' | 'expired' | 'rejected';
  placedAtMs: number;
  endedAtMs?: number;
}

export interface LedgerFill {
  atMs: number;
  /** Absent for a stop-loss or take-profit. */
  orderId?: string;
  cause: 'order' | 'stop_loss' | 'take_profit';
  positionId: string;
  symbol: string;
  side: Side;
  quantity: number;
  price: number;
  /** The position once this fill was in it: above 0 if long, below 0 if short. */
  positionAfter: number;
  /** The broker did not show it until then, though it may have shown later ones. */
  hiddenUntilMs?: number;
}

export interface LedgerPosition extends Pick<Levels, 'stopLoss' | 'takeProfit'> {
  /** Its first id. */
  id: string;
  /** Every id that it has gone by, its current one last. */
  aliases: string[];
  symbol: string;
  side: Side;
  quantity: number;
}

/** One change that an amendment made, to an order with its legs or to a position. */
export interface LevelChange {
  atMs: number;
  /** The index of the request in `arrivals`. */
  arrival: number;
  before: Levels & { quantity?: number };
  after: Levels & { quantity?: number };
}

export interface Ledger {
  arrivals: Arrival[];
  orders: LedgerOrder[];
  fills: LedgerFill[];
  levelChanges: LevelChange[];
  /** Those that are open. */
  positions: LedgerPosition[];
}
