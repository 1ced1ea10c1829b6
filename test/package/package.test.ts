import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { scratchFolder } from '../support/helpers.ts';
import { codeBlocks, freshClone, shell, started } from './workspace.ts';

const [start, curl, trace, cdkApp, bot, tests, ...unrun] = codeBlocks('README.md');
const manualsApp = codeBlocks('docs/deploy.md').find((code) => code.includes('orderonce/cdk'));

let clone;
beforeAll(async () => {
  clone = await freshClone();
});

async function emptyProjectWith(source) {
  const project = scratchFolder();
  writeFileSync(join(project, 'package.json'), '{}');
  await shell(project, `npm install ${source}`);
  return project;
}

async function packed(folder) {
  const destination = scratchFolder();
  await shell(clone, `npm pack ${folder} --pack-destination ${destination}`);
  return join(destination, readdirSync(destination)[0]);
}

describe('from a fresh clone', { timeout: 400_000 }, () => {
  test("the README's commands fill one order, and a bot needs only the client", async () => {
    const run = await started(clone, `${start} -- --port 0`);
    expect(await run(curl)).toContain('"status":"filled"');
    expect(await run(curl)).toContain('idempotent-replayed: true');
    expect(await run(curl.replace('0.1', '0.2'))).toContain('409');
    expect(await run(trace)).toMatch(/under the key first-order[\s\S]*applied/);

    const project = await emptyProjectWith(await packed('./dist/client'));
    expect(readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.')).toEqual(['orderonce-client']);
    writeFileSync(join(project, 'bot.mjs'), bot.replace('orderonce/client', 'orderonce-client'));
    expect(await run(`node ${project}/bot.mjs`)).toBe('filled\n');
  });

  test("the README's last command is CI's, and it has no other", () => {
    expect(readFileSync('.ci/run', 'utf8').split('\n')).toEqual(expect.arrayContaining(tests.split(' && ')));
    expect(unrun).toEqual([]);
  });

  test.for([
    ['npm pack', () => packed('.')],
    ['a git URL', () => `git+file://${clone}`],
  ])('installed from %s, it fills an order and synthesizes, with no bundler', async ([, source]) => {
    const project = await emptyProjectWith(await source());
    expect(existsSync(join(project, 'node_modules/esbuild'))).toBe(false);

    const run = await started(project, 'npx orderonce dev --port 0');
    writeFileSync(join(project, 'bot.mjs'), bot);
    expect(await run('node bot.mjs')).toBe('filled\n');
    expect(await run('npx orderonce order buy 0.1 EURUSD --key first')).toContain('filled');
    expect(await run('curl --fail $ORDERONCE_URL/dashboard')).toContain('<title>Orderonce');

    for (const app of [cdkApp, manualsApp]) {
      writeFileSync(join(project, 'app.mjs'), app);
      const outdir = scratchFolder();
      await shell(project, `CDK_OUTDIR=${outdir} node app.mjs`);
      const { Resources } = JSON.parse(readFileSync(join(outdir, 'Orderonce.template.json'), 'utf8'));
      expect(Resources.OrderonceTable38E8A1A2.Type).toBe('AWS::DynamoDB::Table');
    }
  });
});
