// Runs one bundle in a process of its own, so that its CPU time and its memory are its alone.
const importStartMs = performance.now();
const { handler } = await import(process.argv[2] ?? '');
const importMs = performance.now() - importStartMs;

// Sampled after each request. The system's own peak, `maxRSS`, starts at the size of the parent that forked this.
let peakMb = 0;

process.on('message', async (/** @type {{ events: object[], clients: number, watchMemory: boolean }} */ message) => {
  const { events, clients, watchMemory } = message;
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
      if (watchMemory) peakMb = Math.max(peakMb, process.memoryUsage.rss() / 2 ** 20);
    }
  }

  const [before, startMs] = [process.cpuUsage(), performance.now()];
  await Promise.all(Array.from({ length: clients }, client));
  const [{ user, system }, wallMs] = [process.cpuUsage(before), performance.now() - startMs];
  process.send?.({ latenciesMs, statuses, cpuMs: (user + system) / 1000, wallMs, importMs, peakMb });
});
process.on('disconnect', () => process.exit());
process.send?.('ready');
