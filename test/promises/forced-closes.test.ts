import { expect, onTestFinished, test } from 'vitest';
import { metaTraderBroker } from '../../verify/brokers/metatrader.ts';
import { serve } from '../support/helpers.ts';
import { inProcessStack } from '../support/in-process-stack.ts';
import { MINUTE } from './exits.ts';

test("a stop-loss is announced once though the broker's clock is two hours behind, and an older one is not", async () => {
  const stack = await inProcessStack();
  const broker = metaTraderBroker({ nowMs: () => stack.clock.ms - 120 * MINUTE });
  await stack.open(broker);
  const stopOut = (volume) => {
    broker.movePrice('1.08');
    broker.actOutside({ actionType: 'ORDER_TYPE_BUY', symbol: 'EURUSD', volume, stopLoss: 1.07 });
    broker.movePrice('1.06');
  };
  const heard = [];
  const receiver = await serve((_, body, response) => response.end(void heard.push(JSON.parse(body).data.quantity)));
  onTestFinished(receiver.close);

  stopOut(1);
  await stack.post('/v1/webhooks', { url: receiver.url });
  await stack.run(2 * MINUTE);
  stopOut(2);
  await stack.run(35 * MINUTE);
  expect(heard).toEqual(['2']);
});
