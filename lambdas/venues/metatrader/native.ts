import type { NativeSupport } from '../../domain/venue.ts';

/** MetaApi's options that Orderonce has no words for. A price is among them only if it is a distance from another. */
export const native: NativeSupport = {
  effectOf: ({ openPrice, stopLimitPrice, stopLoss, trailingStopLoss, takeProfit, expiration }) => ({
    price: (openPrice ?? stopLimitPrice) !== undefined,
    stopLoss: (stopLoss ?? trailingStopLoss) !== undefined,
    takeProfit: takeProfit !== undefined,
    expiry: expiration !== undefined,
  }),

  // All but those that would override a level or a lifetime which the terms now state.
  inherited(options, terms, changes) {
    const legs = (['stopLoss', 'takeProfit'] as const).filter((leg) => terms[leg] ?? changes[leg]);
    const lifetime = changes.timeInForce || changes.type ? ['expiration', 'fillingModes'] : [];
    const overridden = ['openPrice', 'stopLimitPrice', ...legs, ...lifetime];
    return Object.fromEntries(
      Object.entries(options).filter(([name]) => !overridden.some((start) => name.startsWith(start))),
    );
  },
};
