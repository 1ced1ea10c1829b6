import { fillsOf, type View } from '../audit/views.ts';
import type { Ledger } from '../brokers/simulated-broker.ts';

/** What a person who can see the broker's own books would say of an unknown order or close. */
export function resolutionOf(view: View, { orders, fills }: Ledger): object {
  const order = orders.find(({ ref }) => ref === fillsOf(view)?.ref);
  if (!order) return verdictOn(false);
  // A close on MT4 has no ticket of its own.
  const found = { ...verdictOn(true), venueOrderId: order.aliases[0] };
  if (order.aliases.length > 0 || order.state !== 'filled') return found;
  const price = fills.find(({ orderId }) => orderId === order.id)?.price;
  return { ...found, status: 'filled', quantity: order.filled, price };
}

export const verdictOn = (tookEffect: boolean): object => ({
  outcome: tookEffect ? 'applied' : 'rejected',
  evidence: "The broker's ledger",
});
