// Runs one bundle in a process of its own, so that its CPU time and its memory are its alone.
const importStartMs = performance.now();
const { handler } = await import(process.argv[2] ?? '');
const importMs = performance.now() - importStartMs;

process.on('message', async (/** @type {{ events: object[], clients: number }} */ { events, clients }) => {
  /** @type {number[]} */
  const latenciesMs = [];
  /** @type {number[]} */
  const statuses = [];
  const queue = events.values();
  async function client() {
    for (const event of queue) {
      const startMs = performance.now();
      const answer = await handler(event, { getRemainingTimeInMillis: () => 28_000 });
      latenciesMs.push(performance.now() - startMs);
      statuses.push(answer.statusCode);
    }
  }

  const [before, startMs] = [process.cpuUsage(), performance.now()];
  await Promise.all(Array.from({ length: clients }, client));
  const [{ user, system }, wallMs] = [process.cpuUsage(before), performance.now() - startMs];
  const peakMb = process.resourceUsage().maxRSS / 1024;
  process.send?.({ latenciesMs, statuses, cpuMs: (user + system) / 1000, wallMs, importMs, peakMb });
});
process.on('disconnect', () => process.exit());
process.send?.('ready');
