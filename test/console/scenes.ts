import { expect } from 'vitest';
import { BUY } from '../support/desk.ts';

/** An organisation of the test's own, with one paper account. */
export async function newDesk(world, venue = {}) {
  const api = await world.newClient();
  return { api, desk: await api.desk(venue) };
}

/** The venue has the order, and says nothing of it until its faults are cleared. */
export async function unknownOrder(desk, order = BUY, options = {}) {
  await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });
  const { body } = await desk.place(order, options);
  expect(body.outcome).toBe('unknown');
  return body;
}

export const auditOf = async (api, type) =>
  (await api.get('/v1/audit?limit=100')).body.items.filter((entry) => entry.type === type);
