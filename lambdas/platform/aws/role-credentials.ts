/**
 * In a bundle, this takes the place of the SDK's chain of credential providers. Lambda puts the role's credentials in
 * the environment, so the rest of the chain would never be used, and it makes a cold start a tenth longer.
 */
export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';
