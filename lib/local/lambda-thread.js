// The Lambda runtime of one local function. It is JavaScript so that it loads the bundle with no compiler in between.
import { parentPort, workerData } from 'node:worker_threads';

/** @type {{ moduleUrl: string, exportName: string }} */
const { moduleUrl, exportName } = workerData;
const handler = (await import(moduleUrl))[exportName];

parentPort?.on(
  'message',
  async (/** @type {{ id: string, event: string, deadlineMs: number }} */ { id, event, deadlineMs }) => {
    const context = { awsRequestId: id, getRemainingTimeInMillis: () => deadlineMs - Date.now() };
    try {
      parentPort?.postMessage({ id, result: JSON.stringify((await handler(JSON.parse(event), context)) ?? null) });
    } catch (error) {
      console.error(error);
      parentPort?.postMessage({ id, error: String(error) });
    }
  },
);
