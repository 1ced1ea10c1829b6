/** As much of the API's answers as the auditor reads. */

export interface FillsView {
  ref: string;
  filledQuantity: string | null;
  averagePrice: string | null;
  venueOrderId: string | null;
  /** A close has none. */
  status?: string;
  breaks?: object[];
}

export interface OrderView extends FillsView {
  id: string;
  version?: number;
  status: string;
  symbol: string;
  side: 'buy' | 'sell';
  type: string;
  quantity: string;
  limitPrice?: string;
  stopPrice?: string;
  stopLoss?: string;
  takeProfit?: string;
  positionId: string | null;
  missingSince?: string | null;
}

/** An operation, a batch, a void or a refusal. */
export interface View {
  operationId?: string;
  kind?: string;
  outcome?: string;
  is_effective?: boolean | null;
  reason?: string;
  message?: string;
  numericCode?: number | null;
  attempts?: number;
  code?: string;
  voided?: boolean;
  createdAt?: string;
  sendBy?: string | null;
  idempotencyKey?: string;
  keyExpiresAt?: string | null;
  batchId?: string;
  order?: OrderView;
  replacedOrder?: OrderView;
  close?: FillsView;
  venueOrderId?: string;
  positionId?: string;
  legs?: View[];
  remaining?: { id: string; symbol: string; side: string; quantity: string }[] | null;
}

export interface ExecutionView {
  id: string;
  time: string;
  symbol: string;
  side: string;
  quantity: string;
  price: string;
  cause: string | null;
  operationId: string | null;
  orderId: string | null;
  venueOrderId?: string;
}

export interface FeedEvent<Data = View | ExecutionView> {
  id: string;
  type: string;
  data: Data & { accountId: string };
}

/** What `is_effective` must be for each outcome. */
export const TOOK_EFFECT: Record<string, boolean | null> = {
  applied: true,
  partial: true,
  no_change: false,
  rejected: false,
  pending: null,
  unknown: null,
};

export const tookEffect = ({ outcome = '' }: View): boolean => TOOK_EFFECT[outcome] === true;

export const isSettled = ({ outcome = '' }: View): boolean => typeof TOOK_EFFECT[outcome] === 'boolean';

/** The fills of an operation's own order, if it makes one. */
export const fillsOf = ({ kind, order, close }: View): FillsView | undefined => (kind === 'place' ? order : close);
