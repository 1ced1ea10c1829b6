import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MINUTE_MS } from '../../lambdas/platform/timing.ts';
import type { StackParameters } from '../stack/outputs.ts';
import type { UserError } from '../user-error.ts';
import { DataDirectory } from './data-directory.ts';
import { startDynamoDbLocal } from './dynamodb-local.ts';
import { type Access, firstAccount } from './first-account.ts';
import { MAX_HEADER_BYTES } from './gateway.ts';
import { close, listen, loopbackUrl } from './loopback.ts';
import { type Services, startServices } from './services.ts';
import { synthesize, Template } from './template.ts';

export interface LocalOptions {
  port: number;
  dataDirectory: string;
  /** A DynamoDB that is already running. Without it, DynamoDB Local is started on the data directory. */
  dynamodbUrl?: string;
  /** The stack's settings, as `cdk deploy -c` takes them. */
  settings?: Record<string, string>;
  /** For this run alone, over those that the data directory keeps. */
  parameters?: StackParameters;
}

export interface LocalStack extends Access, Services {
  url: string;
  dynamodbUrl: string;
  logFile: string;
  template: Template;
  /** Settles if the DynamoDB Local that this stack started ends. */
  databaseEnded: Promise<UserError>;
  stop(): Promise<void>;
}

/** Runs the synthesized stack on this machine. */
export async function startLocalStack(options: LocalOptions): Promise<LocalStack> {
  const undos: (() => unknown)[] = [];
  const defer = (undo: () => unknown): void => void undos.push(undo);
  const stop = async (): Promise<void> => {
    for (const undo of undos.splice(0).reverse()) await undo();
  };

  try {
    const server = createServer(
      { maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: MINUTE_MS },
      (_request, response) => response.writeHead(503, { 'retry-after': '1' }).end('{"message":"Starting"}'),
    );
    const url = loopbackUrl(await listen(server, options.port));
    defer(() => close(server));

    const data = new DataDirectory(options.dataDirectory);
    if (!options.dynamodbUrl) defer(await data.lock());
    const database = options.dynamodbUrl ? undefined : await startDynamoDbLocal(data.folder('dynamodb'));
    defer(() => database?.stop());
    const dynamodbUrl = options.dynamodbUrl ?? database?.url ?? '';

    // The JVM starts while this runs. Each run has its own bundles, as several may share a data directory.
    const outdir = mkdtempSync(join(tmpdir(), 'orderonce-'));
    defer(() => rmSync(outdir, { recursive: true, force: true }));
    const { tableSuffix, seed, parameters: kept } = data.load();
    const parameters = { ...kept, ...options.parameters };
    const template = new Template(await synthesize(outdir, options.settings ?? {}), { url, tableSuffix, parameters });
    await database?.ready();

    const logFile = join(data.path, 'functions.log');
    const services = await startServices({
      template,
      server,
      dynamodbUrl,
      seed,
      logFile,
      checkpoints: data.folder('streams'),
      defer,
    });
    const access = await firstAccount(data, template, services.invoke);
    const databaseEnded = database?.ended ?? new Promise(() => {});
    return { ...services, ...access, url, dynamodbUrl, logFile, template, databaseEnded, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
