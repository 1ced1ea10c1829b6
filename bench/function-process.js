// Runs one bundle in a process of its own, so that its CPU time and its memory are its alone.
const importStartMs = performance.now();
const { handler } = await import(process.argv[2] ?? '');
const importMs = performance.now() - importStartMs;

// Sampled after each request, and during a long one. The system's own peak, `maxRSS`, starts at the size of the parent that forked this.
let peakMb = 0;
const SAMPLE_EVERY_MS = 100;

function sampleMemory() {
  peakMb = Math.max(peakMb, process.memoryUsage.rss() / 2 ** 20);
}

/** @typedef {{ events: object[], clients: number, watchMemory: boolean, timeoutMs: number }} Message */

process.on('message', async (/** @type {Message} */ message) => {
  const { events, clients, watchMemory, timeoutMs } = message;
  /** @type {number[]} */
  const latenciesMs = [];
  /** @type {number[]} */
  const statuses = [];
  const queue = events.values();
  async function client() {
    for (const event of queue) {
      const startMs = performance.now();
      const answer = await handler(event, { getRemainingTimeInMillis: () => timeoutMs });
      latenciesMs.push(performance.now() - startMs);
      statuses.push(answer?.statusCode);
      if (watchMemory) sampleMemory();
    }
  }

  const sampling = watchMemory ? setInterval(sampleMemory, SAMPLE_EVERY_MS) : undefined;
  const [before, startMs] = [process.cpuUsage(), performance.now()];
  await Promise.all(Array.from({ length: clients }, client));
  const [{ user, system }, wallMs] = [process.cpuUsage(before), performance.now() - startMs];
  clearInterval(sampling);
  process.send?.({ latenciesMs, statuses, cpuMs: (user + system) / 1000, wallMs, importMs, peakMb });
});
process.on('disconnect', () => process.exit());
process.send?.('ready');
