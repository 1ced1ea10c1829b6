import { awsConfig } from '../../lambdas/platform/aws/config.ts';

export const LOCAL_REGION = 'us-east-1';

/** Everything is spelt out, so that the SDK looks at no profile and asks no metadata service. */
export const localAwsConfig = (endpoint: string) => ({
  ...awsConfig,
  requestHandler: { ...awsConfig.requestHandler, requestTimeout: 20_000 },
  endpoint,
  region: LOCAL_REGION,
  defaultsMode: 'standard' as const,
  credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
});
