import { expect, test } from 'vitest';
import { BUY, newKey } from '../support/desk.ts';
import { eventually } from '../support/helpers.ts';

export function venueFaults(world) {
  test('learns that a request which never reached the venue is rejected, but only after the quiet period', async () => {
    const desk = await world.wiredDesk();
    desk.link.intercept = async ({ path, response }) => path.endsWith('/trade') && response.destroy();
    const key = newKey();
    const { status, body } = await desk.place(BUY, { key });
    expect([status, body.outcome]).toEqual([202, 'unknown']);
    const { quietUntilMs } = (await world.table.order(body.operationId)).progress.attempt;

    const settled = await world.settledUnaided(body.operationId);
    expect(settled.closedAtMs).toBeGreaterThanOrEqual(quietUntilMs + 500);
    await eventually(() => world.executions(body.operationId).every((execution) => execution.status === 'SUCCEEDED'));
    expect((await desk.place(BUY, { key })).body).toMatchObject({ status: 424, reason: 'not_found_at_venue' });
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });

  test('stays unknown, loudly, while every lookup fails, and settles when the venue returns', async () => {
    const desk = await world.desk();
    await desk.fault({ kind: 'drop_reply' }, { kind: 'fail_lookups' });
    const { operationId, order } = (await desk.place(BUY)).body;
    const { quietUntilMs } = (await world.table.order(operationId)).progress.attempt;
    for (const afterMs of [100, 1_000, 2_000]) {
      await eventually(() => Date.now() > quietUntilMs + afterMs);
      expect((await world.get(`/v1/operations/${operationId}`)).body.outcome).toBe('unknown');
    }
    expect((await world.invoke('Sweep')).oldestUnsettledMs).toBeGreaterThan(quietUntilMs - Date.parse(order.createdAt));
    expect(world.log()).toMatch(new RegExp(`"level":"WARN","message":"outcome unknown".*${operationId}`));

    await desk.clearFaults();
    expect((await world.settledUnaided(operationId)).report.status).toBe('filled');
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('is not told "rejected" of an order that the venue shows late', async () => {
    const desk = await world.desk({ settleAfterMs: 6_000 });
    await desk.fault({ kind: 'drop_reply' }, { kind: 'show_late', ms: 6_000 });
    const { operationId, outcome } = (await desk.place(BUY)).body;
    expect(outcome).toBe('unknown');
    expect(await world.settledUnaided(operationId)).toMatchObject({ progress: { state: 'applied' } });
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test('ends flat, without asking again, when the close of a liquidation never reached the venue', async () => {
    const desk = await world.wiredDesk();
    await desk.place(BUY);
    desk.link.intercept = async ({ path, response }) => {
      if (!path.endsWith('/trade')) return false;
      desk.link.intercept = async () => false;
      return response.destroy();
    };
    const { id } = (await desk.liquidate()).body;
    await eventually(async () => (await world.table.partition(`B#${id.slice(4)}`))[0].liquidation.endedAtMs);
    expect([(await desk.ledger()).positions, (await desk.tally()).sends]).toEqual([[], 2]);
  });

  test('has an order rejected, unsent, when the venue is down until sendBy', async () => {
    const desk = await world.wiredDesk();
    await desk.link.down();
    const { operationId } = (await desk.place({ ...BUY, sendBy: new Date(Date.now() + 4_000).toISOString() })).body;
    expect((await world.settledUnaided(operationId)).progress).toEqual({ state: 'rejected', reason: 'send_by_passed' });
    await desk.link.up();
    await world.invoke('Worker', { task: 'route', operationId, generation: 0 });
    expect(await desk.tally()).toEqual({ sends: 0, orders: 0 });
  });

  test.for([
    ['drops its reply', { kind: 'drop_reply' }],
    ['hangs', { kind: 'hang', ms: 5_500 }, { timeoutMs: 4_500 }],
    ['answers 500', { kind: 'return_status', status: 500, execute: true }],
    ['answers with a timeout code', { kind: 'return_code', numericCode: 10012, execute: true }],
    ['answers with an unlisted code', { kind: 'return_code', numericCode: 4242, execute: true }],
  ])('gets one send and "applied" when the venue fills and %s', async ([, fault, venue]) => {
    const desk = await world.desk(venue);
    await desk.fault(fault);
    const { status, body } = await desk.place(BUY, { headers: { prefer: 'wait=9' } });
    expect([status, body]).toMatchObject([
      201,
      { outcome: 'applied', order: { status: 'filled', filledQuantity: '0.5' } },
    ]);
    expect(await desk.tally()).toEqual({ sends: 1, orders: 1 });
  });

  test.for([
    ['cuts the connection', (response) => response.destroy()],
    [
      'stops halfway',
      (response) => response.writeHead(200, { 'content-length': 99 }).write('{"numeric', () => response.destroy()),
    ],
    ['sends HTML', (response) => response.end('<html>OK</html>')],
    ['sends nothing', (response) => response.end('{}')],
    ['sends no ticket', (response) => response.end('{"numericCode":10009}')],
    [
      'sends odd types',
      (response) => response.end('{"numericCode":"10009","stringCode":7,"message":{},"orderId":[1]}'),
    ],
    ["sends a proxy's 429", (response) => response.writeHead(429).end('<html>Slow down</html>')],
    ['redirects', (response) => response.writeHead(307, { location: '/again/trade' }).end()],
    ["sends a proxy's 404", (response) => response.writeHead(404).end('{"message":"no upstream"}')],
  ])('gets one order and a readable outcome when the venue fills and %s', async ([, spoil]) => {
    const desk = await world.wiredDesk();
    let posts = 0;
    desk.link.intercept = async ({ path, response, forward }) => {
      if (!path.endsWith('/trade')) return false;
      posts++;
      await forward();
      spoil(response);
      return true;
    };
    const { status, body } = await desk.place(BUY);
    const [{ id }] = (await desk.ledger()).orders;
    expect([status, body]).toMatchObject([
      201,
      { message: expect.any(String), order: { status: 'filled', venueOrderId: id } },
    ]);
    expect(posts).toBe(1);
  });

  test.for([
    ['throttles', { kind: 'return_status', status: 429 }],
    ['says that it never sent the order on', { kind: 'return_code', numericCode: -10 }],
  ])('has the order sent again when the venue %s', async ([, fault]) => {
    const desk = await world.desk();
    await desk.fault(fault);
    const { operationId } = (await desk.place(BUY)).body;
    expect((await world.settledUnaided(operationId)).progress.state).toBe('applied');
    expect(await desk.tally()).toEqual({ sends: 2, orders: 1 });
  });
}
