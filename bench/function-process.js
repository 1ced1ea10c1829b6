// Runs one bundle in a process of its own, so that its CPU time is its alone.
const { handler } = await import(process.argv[2] ?? '');

process.on('message', async (/** @type {object[]} */ events) => {
  const latenciesMs = [];
  const statuses = [];
  const before = process.cpuUsage();
  for (const event of events) {
    const startMs = performance.now();
    const answer = await handler(event, { getRemainingTimeInMillis: () => 28_000 });
    latenciesMs.push(performance.now() - startMs);
    statuses.push(answer.statusCode);
  }
  const { user, system } = process.cpuUsage(before);
  process.send?.({ latenciesMs, statuses, cpuMs: (user + system) / 1000 });
});
process.on('disconnect', () => process.exit());
process.send?.('ready');
