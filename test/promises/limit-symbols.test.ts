import { expect, test } from 'vitest';
import { guardedDesk } from '../support/guarded-desk.ts';

test('a symbol that could never match is refused, on an account and on a key', async () => {
  const { stack, setLimits } = await guardedDesk();
  const causes = {
    'EURUSD GBPUSD': 'several symbols',
    'btc/usd  eth/usd': 'several symbols',
    'US30 US500': 'several symbols',
    ',': 'no comma',
    'EURUSD,GBPUSD': 'no comma',
    'EUR*': 'wildcards',
    "'EURUSD'": 'quotes',
    '/': 'a letter or a digit',
    ' ': 'empty',
  };
  for (const [symbol, cause] of Object.entries(causes)) {
    const limits = { symbols: ['AAPL', symbol] };
    const errors = [{ field: 'limits.symbols.1', message: expect.stringContaining(cause) }];
    const answers = [await setLimits(limits), await stack.post('/v1/agent-keys', { limits })];
    expect([symbol, ...answers.map(({ body }) => body.errors)]).toEqual([symbol, errors, errors]);
  }
});

test("a broker's own odd names are taken", async () => {
  const { setLimits } = await guardedDesk();
  const symbols = ['#AAPL', 'BRK.B', 'BTC/USD', 'Crude Oil', 'EURUSD+', 'US 500', 'Volatility 75 (1s) Index'];
  expect((await setLimits({ symbols })).body.limits).toEqual({ symbols });
});
