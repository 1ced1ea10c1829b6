export const MARKET = { symbol: 'EURUSD', side: 'buy', quantity: '10' };
export const RESTING = { ...MARKET, type: 'limit', limitPrice: '1.05' };
export const WAIT = { headers: { prefer: 'wait=10' } };

/** The order as the venue has it once it has been placed. */
export const placed = async (desk, body) => desk.read((await desk.place(body)).body.order);

/** Runs `action` when the next changing request is at the broker's door, before the broker sees it. */
export function beforeNextWrite(desk, action) {
  desk.link.intercept = async ({ write }) => {
    if (!write) return;
    desk.link.intercept = async () => false;
    await action();
  };
}

/** The broker takes the next order, but its reply is lost and it answers no lookup until this is undone. */
export function goDark(desk) {
  desk.link.intercept = async ({ write, forward, response }) => (!write || (await forward())) && response.destroy();
  return () => {
    desk.link.intercept = async () => false;
  };
}
