import { BUY } from '../support/desk.ts';

/** An order whose reply is lost while the venue cannot be read. `clearFaults` lets it be reconciled. */
export async function goUnknown(desk, { body = BUY, fault = 'drop_reply', ...options } = {}) {
  await desk.fault({ kind: fault }, { kind: 'fail_lookups' });
  const answer = await desk.place(body, options);
  if (answer.body.outcome !== 'unknown') throw new Error(answer.text);
  return answer.body;
}

/** From now on a wired desk's broker shows each deal as taken back, under a new ticket. */
export function bustDeals(desk, ticket) {
  desk.link.intercept = async ({ path, response, forward }) => {
    if (!path.includes('/history-deals/')) return false;
    const all = await desk.ledger();
    const busted = all.deals.map((deal) => ({ ...deal, id: ticket, type: `${deal.type}_CANCELED` }));
    const isAsked = path.includes('/time/') || path.endsWith(ticket);
    return response.end(isAsked ? JSON.stringify(busted) : (await forward()).text);
  };
}
