import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFunctionCode } from '../../build/bundle.ts';
import { startDynamoDbLocal } from '../../lib/local/dynamodb-local.ts';
import { HANDLERS } from '../../lib/stack/bundling.ts';

/** One real DynamoDB Local, one build of the functions, and one scratch folder, for the whole run. */
export default async function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'orderonce-test-'));
  const database = await startDynamoDbLocal(scratch, { inMemory: true });
  for (const name of HANDLERS) writeFunctionCode(name, join(scratch, 'functions', name));
  await database.ready();
  project.provide('dynamodbUrl', database.url);
  project.provide('scratch', scratch);
  return async () => {
    await database.stop();
    rmSync(scratch, { recursive: true, force: true });
  };
}
