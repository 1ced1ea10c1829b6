import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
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
  },
});
