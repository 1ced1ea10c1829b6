import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isListening } from '../../lib/local/loopback.ts';
import { dev, orderonce, portOf } from '../support/command-line.ts';
import { client, deskOf } from '../support/desk.ts';
import { scratchFolder, serve } from '../support/helpers.ts';

test('the printed curl line fills once, and Ctrl-C leaves nothing behind', async () => {
  const data = scratchFolder();
  const run = dev(data);
  const greeting = await run.printed(/curl .*\n/);
  const exports = /export .*/.exec(greeting)[0];

  const shell = (line) => execSync(`${exports}\n${line} --silent --noproxy '*'`, { encoding: 'utf8' });

  const [line] = /curl .*/.exec(greeting);
  expect(shell(line)).toContain('"status":"filled"');
  expect(shell(line)).toContain('idempotent-replayed: true');
  const [, url, apiKey, accountId] = /URL=(\S+) ORDERONCE_API_KEY=(\S+) ORDERONCE_ACCOUNT=(\S+)/.exec(exports);
  expect(await (await deskOf(client(url, apiKey), accountId)).tally()).toEqual({ sends: 1, orders: 1 });

  expect(await dev(data).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^orderonce: .* already running .*\n$/),
  });
  const databasePort = Number(/Port:\s+(\d+)/.exec(readFileSync(`${data}/dynamodb/dynamodb.log`, 'utf8'))[1]);
  expect((await run.kill('SIGINT')).code).toBe(0);
  expect([await isListening(portOf(url)), await isListening(databasePort)]).toEqual([false, false]);
});

describe('a one-line remedy is given for', () => {
  const remedy = (pattern) => ({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(new RegExp(`^orderonce: .*${pattern}.*\n$`)),
  });

  test('a taken port', async () => {
    const squatter = await serve(() => {});
    const run = orderonce(['dev', '--port', String(squatter.port), '--data', scratchFolder()]);
    expect(await run.ended).toEqual(remedy('is taken.*--port'));
    await squatter.close();
  });

  test('a missing java', async () => {
    const run = orderonce(['dev', '--port', '0', '--data', scratchFolder()], { PATH: scratchFolder() });
    expect(await run.ended).toEqual(remedy('needs java.*Install'));
  });

  test('a java with no compiler, which could not start the database safely', async () => {
    const PATH = scratchFolder();
    writeFileSync(join(PATH, 'java'), '#!/bin/sh\necho java.base@17 java.compiler@17\n', { mode: 0o755 });
    const run = orderonce(['dev', '--port', '0', '--data', scratchFolder()], { PATH });
    expect(await run.ended).toEqual(remedy('no compiler.*Install a JDK'));
  });

  test('a setting that makes no sense', async () => {
    expect(await dev(scratchFolder(), '-c', 'routing=fast').ended).toEqual(remedy('"inline" or "workflow"'));
  });
});
