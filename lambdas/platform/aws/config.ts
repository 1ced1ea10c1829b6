import { STORE_TIMEOUT_MS } from '../timing.ts';

/** For every AWS client in a function. Left alone, the SDK waits for ever, and a timeout only logs. */
export const awsConfig = {
  retryMode: 'standard',
  maxAttempts: 3,
  cacheMiddleware: true,
  requestHandler: { requestTimeout: STORE_TIMEOUT_MS, throwOnRequestTimeout: true },
};
