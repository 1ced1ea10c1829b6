import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { hangUp, scripted } from '../client/network.ts';
import { envOf, run, saved } from './run.ts';

const COMMANDS = ['order', 'cancel', 'submit', 'trace', 'events', 'reconcile', 'export', 'accounts', 'keys'];

async function against(...steps) {
  const { url, seen } = await scripted(...steps);
  return { seen, cli: (line) => run(line, envOf({ url, apiKey: 'secret' }, 'acc_1')) };
}

test('each command has help of its own, and is in the list', async () => {
  const { code, stderr } = await run('nonsense');
  expect(code).toBe(2);
  for (const name of [...COMMANDS, 'dev', 'init', 'recover']) {
    expect(stderr).toContain(`\n  ${name} `);
    expect(await run(`${name} --help`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Usage: orderonce ${name}`),
    });
  }
});

test('the commands that call the API load no library but those for CSV and concurrency', async () => {
  const entryPoints = COMMANDS.map((name) => `lib/cli/${name}.ts`);
  const options = { bundle: true, platform: 'node', packages: 'external', outdir: 'unused', write: false };
  const { metafile } = await build({ ...options, entryPoints, metafile: true });
  const imported = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  expect(imported.filter((path) => !path.startsWith('node:'))).toEqual([
    'csv-parse/sync',
    'p-limit',
    'csv-stringify/sync',
  ]);
});

test('until a command runs, no library is loaded but the argument parser', async () => {
  const options = { bundle: true, platform: 'node', format: 'esm', packages: 'external', write: false };
  const { metafile } = await build({ ...options, entryPoints: ['lib/cli/main.ts'], metafile: true });
  const loaded = new Set(['lib/cli/main.ts']);
  for (const file of loaded)
    for (const { path, kind, external } of metafile.inputs[file]?.imports ?? [])
      if (kind === 'import-statement' && !(external && /^(node:|\.)/.test(path))) loaded.add(path);
  expect([...loaded].filter((path) => !path.endsWith('.ts'))).toEqual(['commander']);
});

test.each([
  ['order buy 1 EURUSD', '--key'],
  ['order buy 1 000 EURUSD --key k', 'Expected 3 arguments but got 4'],
  ['order buy 1 EURUSD --key k --limt 1', '--limt'],
  ['order buy 1 EURUSD --key é', 'ASCII'],
  [`order buy 1 EURUSD --key ook_live_${'a'.repeat(24)}_${'a'.repeat(40)}`, '--api-key'],
  ['order buy 1 EURUSD --key k --account=', 'acc_'],
  ['order buy 1 EURUSD --key k --wait soon', 'seconds'],
  ['order buy 1 EURUSD --key k --url=', 'ORDERONCE_URL'],
  ['order buy 1 EURUSD --key k --url nowhere', 'The URL must'],
  ['cancel ..', 'Expected ORDER_ID'],
  ['submit examples/basket.csv --yes', '--id'],
  ['submit examples/basket.csv --id a --yes --decimal dot', 'point or comma'],
  ['submit examples/basket.csv --id a --yes --encoding klingon', '--encoding'],
  ['submit examples/basket.csv --id a --yes --sells-first', 'no stage column'],
  ['events --cursor=', 'starts with cur_'],
  ['events --cursor cur_1 --cursor-file cursor', 'not both'],
  ['events --cursor-file=', "a file's name"],
  ['reconcile --account=', 'acc_'],
  ['export --from 01/02/2027', 'a day such as'],
  ['export --from 2027-02-30', 'a day such as'],
  ['export --to 2027-01-04T14:30:00', 'a time with a zone'],
  ['export --from 2027-01-05 --to 2027-01-04', 'earlier than --to'],
  ['dev --port abc', '--port'],
  ['recover', '--table'],
  ['recover --table t --since yesterday', '--since'],
  ['accounts undeploy', "Missing required argument 'ACCOUNT_ID'"],
  ['keys create toString', 'not one of admin'],
  ['keys rotate agent key_1 --max-quantity 1', "Unknown option '--max-quantity'"],
  ['keys revoek agent key_1', '"revoek" is not one of list, create, rotate, revoke'],
  ['order buy 1 EURUSD --key k --limit 1 --limit=2', '--limit is given more than once'],
  ['accounts --url http://127.0.0.1:1 list --url http://127.0.0.1:2', '--url is given more than once'],
  ['order buy 1 EURUSD --key --json', '--key needs a value'],
  ['submit examples/basket.csv --yes --id --dry-run', '--id needs a value'],
  ['order buy 1 EURUSD --key k --limit -5', '--limit needs a value'],
  ['order buy -1 EURUSD --key k', 'Expected QUANTITY'],
])('"%s" is a usage error, in one line, and sends nothing', async (line, hint) => {
  const { cli, seen } = await against(hangUp);
  const { code, stdout, stderr } = await cli(line);
  expect({ code, stdout, seen, lines: stderr.split('\n') }).toEqual({
    code: 2,
    stdout: '',
    seen: [],
    lines: [expect.stringContaining(hint), ''],
  });
});

test.each([
  'accounts --apikey=hunter2',
  'accounts -khunter2',
  'accounts --json=hunter2',
  '--api-key hunter2 accounts',
  'accounts --api-key hunter2 --api-key hunter2',
  'accounts ook_live_hunter2',
  'trace k --account ook_live_hunter2',
])('"%s" is refused without showing the secret', async (line) => {
  const { code, stdout, stderr } = await run(line);
  expect([code, stdout + stderr]).toEqual([2, expect.not.stringContaining('hunter2')]);
});

test('each option of an order reaches the API as its field', async () => {
  const { cli, seen } = await against([403, { code: 'forbidden', detail: 'No.' }]);
  const terms =
    '--limit 2 --stop 3 --stop-loss 4 --take-profit 5 --time-in-force gtd --expires-at then --extended-hours';
  await cli(`order sell 1 AAPL --key k --notional ${terms} --comment=-c --send-by soon --allow-duplicate`);
  expect(JSON.parse(seen[0].body)).toEqual({
    symbol: 'AAPL',
    side: 'sell',
    notional: '1',
    type: 'stop_limit',
    limitPrice: '2',
    stopPrice: '3',
    stopLoss: '4',
    takeProfit: '5',
    timeInForce: 'gtd',
    expiresAt: 'then',
    extendedHours: true,
    comment: '-c',
    sendBy: 'soon',
    allowDuplicate: true,
  });
});

test('a repeatable option keeps each value, and takes one word at a time', async () => {
  const { cli, seen } = await against([403, { code: 'forbidden', detail: 'No.' }]);
  await cli('keys --json create --symbol AAPL --symbol TSLA agent');
  expect(JSON.parse(seen[0].body)).toEqual({ limits: { symbols: ['AAPL', 'TSLA'] } });
});

test('--account is not silently overruled by the file', async () => {
  const { cli } = await against(hangUp);
  const file = saved('account,symbol,side,qty\nacc_2,AAPL,buy,1');
  expect((await cli(`submit ${file} --id a --yes --account acc_1`)).code).toBe(2);
});

test.each([
  ['sig:17', 'with --key=sig:17.'],
  ['sig$1', 'again, unchanged.'],
])('a rerun under the key %s is advised in words that no shell could turn into another key', async (key, advice) => {
  const { cli } = await against(hangUp);
  const { code, stderr } = await cli(`order buy 1 EURUSD --key ${key} --timeout 0.05`);
  expect([code, stderr]).toEqual([5, expect.stringContaining(advice)]);
});

test('a file or an API that cannot be read is 1', async () => {
  const { cli } = await against(hangUp);
  expect(await cli('submit nowhere.csv --id a --yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ENOENT'),
  });
  expect((await cli('accounts --timeout 0.05')).code).toBe(1);
});

test('the list of accounts says since when a connection has been in trouble, and why', async () => {
  const connection = { state: 'down', since: 'noon', lastError: 'No answer.' };
  const items = [{ id: 'acc_1', name: 'desk', venue: { type: 'alpaca' }, state: 'DEPLOYED', connection }];
  const { cli } = await against([200, { items }]);
  expect((await cli('accounts')).stdout).toMatch(/CONNECTION +SINCE +ERROR\n.* down +noon +No answer.\n$/);
});

test("trace tells the story, looks beyond the default account, and shows other people's text as text", async () => {
  const message = 'Filled\u001b[2J\u009b31m\u202e\nFAKE ROW';
  const operation = {
    operationId: 'op_1',
    kind: 'close',
    outcome: 'applied',
    idempotencyKey: 'k',
    audit: { actor: message },
  };
  const items = [
    { operation, related: [], timeline: [{ time: 'noon', type: 'applied', operationId: 'op_1', message }] },
  ];
  const { cli, seen } = await against([200, { items: [] }], [200, { items: [] }], [200, { items }]);

  expect((await cli('trace a+b')).code).toBe(1);
  expect(seen.map(({ url }) => url)).toEqual(['/v1/trace?id=a%2Bb', '/v1/trace?id=a%2Bb&accountId=acc_1']);
  const [shown, scriptable] = [await cli('trace k'), await cli('trace k --json')];
  expect(shown.stdout).toMatch(/close +applied +op_1\n.*noon +applied +Filled\[2J31m FAKE ROW\n$/s);
  expect(shown.stdout + scriptable.stdout).toMatch(/^[ -~\n]+$/);
  expect(scriptable.json).toEqual({ items });
});
