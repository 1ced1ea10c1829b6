import type { trading } from '@alpacahq/alpaca-trade-api/rest';
import type { Command, Position, Reading } from '../../domain/venue.ts';
import { amount, signed } from '../fields.ts';
import { type Ask, isNotFound, readingOf, UUID } from './client.ts';

/** A pair, with or without its slash. No share's ticker has six letters, so GBTC is not taken for a pair. */
const PAIR = /^(.+)\/.+$|^(?=.{6})([A-Z0-9]+)(?:BTC|USDC|USDT)$/;

/** A coin is one position, named for dollars, whatever paid for it. */
export function positionSymbol(symbol: string): string {
  const name = symbol.toUpperCase();
  const [, withSlash, coin = withSlash] = PAIR.exec(name) ?? [];
  return coin ? `${coin}USD` : name;
}

export const listPositions = async (ask: Ask): Promise<Reading<trading.Position[]>> =>
  readingOf('positions', await ask(({ positions }) => positions.getAllOpenPositions()));

export const positionOf = ({ symbol, side, qty, avgEntryPrice, unrealizedPl }: trading.Position): Position => ({
  id: symbol,
  symbol,
  side: side === 'long' ? 'buy' : 'sell',
  quantity: signed(qty)?.replace('-', '') ?? qty,
  averagePrice: amount(avgEntryPrice),
  unrealizedProfit: signed(unrealizedPl),
});

/** A close needs to know whether it sells a coin. */
type HeldPosition = Position & { isCoin?: boolean };
type PositionReading = Reading<HeldPosition | undefined> & { retryAfterMs?: number };

export async function readPosition(ask: Ask, id: string): Promise<PositionReading> {
  const symbolOrAssetId = UUID.test(id) ? id : positionSymbol(id);
  const answer = await ask(({ positions }) => positions.getOpenPosition({ symbolOrAssetId }));
  if (isNotFound(answer)) return { kind: 'read', value: undefined };
  const { exchange } = answer;
  if (answer.ok && signed(answer.value.qty))
    return { kind: 'read', value: { ...positionOf(answer.value), isCoin: answer.value.assetClass === 'crypto' } };
  const retryAfterMs = exchange.kind === 'answered' ? exchange.retryAfterMs : undefined;
  return { ...readingOf<never>('the position', { ...answer, ok: false }), retryAfterMs };
}

/** The position that came with the command, unless it is one that might be a coin and does not say. */
export async function positionToClose(ask: Ask, command: Command & { kind: 'close' }): Promise<PositionReading> {
  const given: HeldPosition | undefined = command.position;
  const isEnough = given && (given.isCoin !== undefined || !given.id.endsWith('USD'));
  return isEnough ? { kind: 'read', value: given } : readPosition(ask, command.positionId);
}
