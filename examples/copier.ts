// Copies market trades to many accounts: node copier.ts followers.json < signals.jsonl
// It stores nothing. After a crash, give it the same signals again: each step has its own key, and is done once.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import * as orderonce from 'orderonce/client';

/** One line of input. `id` names this step, and `trade` the trade that it opens, amends or closes. */
type Signal = { id: string; trade: string } & (
  | { action: 'open'; time: string; symbol: string; side: orderonce.Side; quantity: number; stopLoss?: number }
  | { action: 'amend'; stopLoss?: number; takeProfit?: number }
  | { action: 'close'; quantity?: number }
);

const { ORDERONCE_URL: url = '', ORDERONCE_API_KEY: apiKey = '' } = process.env;
const client = new orderonce.OrderonceClient({ url, apiKey, actor: 'copier' });
/** Each follower's account id, with the multiple of the signal's size that it trades. */
const followers: Record<string, number> = JSON.parse(readFileSync(process.argv[2] ?? 'followers.json', 'utf8'));

function complain(signal: Signal, problem: string): void {
  console.error(`${signal.id}: ${problem}`);
  process.exitCode = 1;
}

async function legsFor(signal: Signal, accountId: string, multiple: number): Promise<orderonce.BatchLeg[]> {
  const scaled = (quantity: number): string => (quantity * multiple).toFixed(8);
  const clientOrderId = await orderonce.deriveKey('trade', signal.trade);
  if (signal.action === 'open') {
    const { symbol, side, quantity, stopLoss, time } = signal;
    // A copier that was down for an hour must not then buy at a price that the signal never saw.
    const sendBy = new Date(Date.parse(time) + 60_000);
    return [{ accountId, clientOrderId, symbol, side, quantity: scaled(quantity), stopLoss, sendBy }];
  }

  // A clientOrderId is kept for good, so it finds the entry however long the trade has been open.
  const [entry] = await client.findByKey({ key: clientOrderId, accountId });
  const order = entry && 'order' in entry && entry.outcome !== 'rejected' ? entry.order : undefined;
  if (!order) return [];
  if (signal.action === 'amend')
    return [{ action: 'amend', orderId: order.id, stopLoss: signal.stopLoss, takeProfit: signal.takeProfit }];
  const { positionId } = order.positionId ? order : await client.getOrder(order.id);
  const quantity = signal.quantity === undefined ? undefined : scaled(signal.quantity);
  if (positionId) return [{ action: 'close', accountId, positionId, quantity }];
  complain(signal, `${accountId} was left out, as its entry ${order.id} is ${order.status}. Check that account.`);
  return [];
}

async function copy(signal: Signal): Promise<void> {
  const key = await orderonce.deriveKey('copier', signal.id);
  // A step that was accepted before a crash is not built again, as the followers may have changed since.
  let [batch] = await client.findByKey({ key });
  if (!batch) {
    const legs = await Promise.all(Object.entries(followers).map((follower) => legsFor(signal, ...follower)));
    if (legs.flat().length === 0) return complain(signal, 'No follower has this trade.');
    batch = await client.placeBatch({ orders: legs.flat(), onRefusal: 'skip' }, { key });
  }
  // Orderonce sees the step through by itself, so one silent broker delays the next step only this long.
  const { legs } = (await client.settled(batch, { deadlineMs: 10_000 }).catch(({ trade }) => trade)) as orderonce.Batch;
  for (const { accountId, outcome, message } of legs) {
    if (outcome === 'applied' || outcome === 'no_change') console.log(`${signal.id}: ${accountId} ${outcome}`);
    else complain(signal, `${accountId} is ${outcome}. ${message}`);
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim() === '') continue;
  const signal: Signal = JSON.parse(line);
  // Any other error ends the copier. It is safe to start it again.
  await copy(signal).catch((error: unknown) => {
    if (!(error instanceof orderonce.RefusedError)) throw error;
    complain(signal, error.message);
  });
}
