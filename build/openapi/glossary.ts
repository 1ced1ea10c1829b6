/**
 * What a field means wherever its name appears, unless its own schema says otherwise. Request schemas are in the API's
 * bundle, so their prose is here.
 */
export const GLOSSARY: Readonly<Record<string, string>> = {
  quantity: "In the venue's units, such as lots or shares.",
  notional: 'A size in money, in place of `quantity`.',
  limitPrice: 'For `limit` and `stop_limit` orders.',
  stopPrice: 'For `stop` and `stop_limit` orders.',
  timeInForce: 'By default `day` for a market order with no stop-loss or take-profit, and otherwise `gtc`.',
  expiresAt: 'When a `gtd` order ends, or when an API key stops working.',
  clientOrderId: "Your own id. An order's is unique in its account for good. Outside a batch, it can be the key.",
  comment: 'Yours. It is kept here, and not sent to the venue.',
  sendBy: 'It is not sent to the venue after this time, but rejected.',
  ifLost:
    'What follows if it is proven never to have arrived. By default an order is rejected, and a close is sent again.',
  allowDuplicate: 'Overrides `unresolved_duplicate` and `idempotency_key_expired`.',
  stage: 'A leg waits until all earlier stages have settled. The default is 0.',
  dryRun: 'Only checks the orders. It stores nothing, and needs no key.',
  lotStep: 'Each size is a whole number of these.',
  weight: "The account's share is its weight over the sum of all weights.",
  action: 'What the key was used for, if it was the `clientOrderId` or `clientId` of a call on something existing.',
  evidence: 'How you know, such as the number of a ticket with the broker.',
  target: 'The order id, ticket, position id or symbol that the call with `action` named.',

  is_effective: 'Whether anything changed at the venue. Null while that is not known.',
  positionId: "The venue's own id for the position.",
  venueOrderId: "The venue's own id for the order.",
  fields: 'The fields in which two requests under one key differ.',
  actor: 'From `X-Actor`.',
  key_id: 'The API key that made the call.',

  accountIds: 'The accounts that it is kept to. Without them, all.',
  readOnly: 'Gives it `read` access only.',
  login: "Another name for MetaApi's `venue.accountId`, or Alpaca's `venue.keyId`.",
  password: "Another name for MetaApi's `venue.token`, or Alpaca's `venue.secretKey`.",
  timeoutMs: 'How long to wait for one answer from the venue.',
  settleAfterMs:
    'The longest that the venue may take to show what it has received. Too short can make a rejection false.',
  requestsPerMinute: "The venue's rate limit for this account. Orderonce's own work stays within 85% of it.",

  missing: 'Only the working orders and closes that their venue has stopped showing.',
  cursor: 'The `nextCursor` of the page before.',
  limit: 'The most items to give.',
  from: 'Only from this time on.',
  to: 'Only before this time.',
};
