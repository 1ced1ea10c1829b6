import { defineConfig } from 'vitest/config';

const LAST = 'test/iam/*.test.ts';
/** These need Chromium, or the npm registry, so `npm test` leaves them to `npm run test:release`. */
const RELEASE = ['test/console/*.test.ts', 'test/package/*.test.ts'];

export default defineConfig({
  test: {
    globalSetup: 'test/support/dynamodb.ts',
    // Tests wait out real deadlines and quiet periods, so they overlap well even on two cores.
    maxWorkers: 3,
    maxConcurrency: 16,
    testTimeout: 90_000,
    hookTimeout: 90_000,
    env: {
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
      CDK_DISABLE_CLI_TELEMETRY: 'true',
    },
    projects: [
      { extends: true, test: { name: 'suite', include: ['test/**/*.test.ts'], exclude: [LAST, ...RELEASE] } },
      { extends: true, test: { name: 'last', include: [LAST], sequence: { groupOrder: 1 } } },
      { extends: true, test: { name: 'release', include: RELEASE } },
    ],
  },
});
