import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { createKeyring, type Keyring } from '../keyring.ts';
import { awsConfig } from './config.ts';

/** Fetches the secret on first use and keeps it. A failure is not kept, so the next invocation tries again. */
export function keyringFrom(secretArn: string): () => Promise<Keyring> {
  let keyring: Promise<Keyring> | undefined;

  async function load(): Promise<Keyring> {
    const client = new SecretsManagerClient({ ...awsConfig });
    const { SecretString } = await client.send(new GetSecretValueCommand({ SecretId: secretArn }));
    if (!SecretString) throw new Error(`The secret ${secretArn} is empty`);
    return createKeyring(SecretString);
  }

  return () => {
    keyring ??= load().catch((error: unknown) => {
      keyring = undefined;
      throw error;
    });
    return keyring;
  };
}
