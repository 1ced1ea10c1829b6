import { newKey } from './desk.ts';
import { BROKERS, MINUTE } from './guarded-desk.ts';
import { inProcessStack } from './in-process-stack.ts';

/** Each leg's reason for its rejection, or else its outcome. */
export const verdicts = ({ legs }) => legs.map(({ reason, outcome }) => reason ?? outcome);

/** Several accounts on one stack, each at a broker of its own. */
export async function followers(count, venue = 'metatrader', settings = {}) {
  const stack = await inProcessStack();
  const desks = [];
  for (let made = 0; made < count; made++) {
    const broker = BROKERS[venue]({ nowMs: stack.clock.nowMs });
    desks.push(await stack.open(broker, settings));
  }
  const read = async ({ body }) => (await stack.get(`/v1/batches/${body.id}`)).body;
  return {
    stack,
    desks,
    read,
    send: (batch, options = {}) => stack.post('/v1/batches', batch, { key: newKey(), ...options }),
    /** Lets the workflows run until the batch has settled, and gives it. */
    async settled(answer, withinMs = MINUTE) {
      if (!answer.body.id) throw new Error(answer.text);
      await stack.run(withinMs, async () => (await read(answer)).is_effective !== null);
      return read(answer);
    },
    halt: ({ id }) => stack.post(`/users/current/accounts/${id}/undeploy`),
    /** How many trading requests each broker has received. */
    arrivals: () => desks.map(({ broker }) => broker.ledger().arrivals.length),
  };
}
