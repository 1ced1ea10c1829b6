import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { scripted } from '../client/network.ts';
import { envOf, run, saved } from './run.ts';

const FILL = {
  id: 'a',
  time: '2027-01-04T14:30:00.000Z',
  quantity: '0.5',
  price: '1.085',
  profit: '-12.5',
  swap: null,
};
const fills = (items, nextCursor = null, gaps = []) => [200, { items, nextCursor, gaps }];

async function against(...steps) {
  const { url, seen } = await scripted(...steps, fills([]));
  return { seen, cli: (line) => run(line, envOf({ url, apiKey: 'secret' }, 'acc_default')) };
}

async function exportedIds(ids) {
  const { cli } = await against(fills(ids.map((clientOrderId) => ({ ...FILL, clientOrderId }))));
  return parse((await cli('export')).stdout, { columns: true, bom: true }).map(({ clientOrderId }) => clientOrderId);
}

test('text that a spreadsheet would run or convert is marked as text', async () => {
  const formulas = ['=1+1', '+A1', '-A1', '@SUM(A1)', ' =1', '＝1', '=HYPERLINK("a","b")', "'marked"];
  const values = ['12345678901234567890', '007', '1E5', '1-2', '3/4', '5%', '$5', 'MAR1', '2 PM', 'TRUE'];
  const ids = [...formulas, ...values];
  expect(await exportedIds([...ids, '\t=1'])).toEqual([...ids, '=1'].map((id) => `'${id}`));
});

test('other text is left as it is', async () => {
  const ids = ['EURUSD', 'T', 'MAR', 'US30', '0700.HK', 'a,"b";c', 'Zoë', '61e69015-8549-4bfd-b9c3-01e75843f47d'];
  expect(await exportedIds(ids)).toEqual(ids);
});

test('numbers stay numbers, with either decimal mark, and what is not known is empty', async () => {
  const rowOf = async (line) => (await (await against(fills([FILL]))).cli(line)).stdout.split('\n')[1];
  expect(await rowOf('export')).toBe('2027-01-04T14:30:00.000Z,,,,0.5,1.085,,,-12.5,,,,,,,a,');
  expect(await rowOf('export --decimal comma')).toBe('2027-01-04T14:30:00.000Z;;;;0,5;1,085;;;-12,5;;;;;;;a;');
});

test.each([
  ['export', { from: '1970-01-01T00:00:00.000Z' }],
  ['export --from 2027-01-31 --to 2027-01-31', { from: '2027-01-31T00:00:00.000Z', to: '2027-02-01T00:00:00.000Z' }],
  [
    'export --from 2027-01-04T14:30+01:00 --account acc_1 --symbol AAPL',
    { from: '2027-01-04T13:30:00.000Z', accountId: 'acc_1', symbol: 'AAPL' },
  ],
])('"%s" asks for what it says, whatever the default account is', async (line, query) => {
  const { cli, seen } = await against();
  expect((await cli(line)).stdout).toMatch(/^time,accountId,.*\n$/);
  expect(Object.fromEntries(new URLSearchParams(seen[0].url.split('?')[1]))).toEqual({ ...query, limit: '200' });
});

test('a failure part-way prints nothing, and leaves an earlier file as it was', async () => {
  const failing = [fills([FILL], 'next'), [503, {}, { 'retry-after': '600' }]];
  const { cli } = await against(...failing, ...failing);
  const file = saved('earlier', 'fills.csv');
  expect(await cli('export')).toMatchObject({ code: 1, stdout: '' });
  expect((await cli(`export --output ${file}`)).code).toBe(1);
  expect([readFileSync(file, 'utf8'), readdirSync(dirname(file))]).toEqual(['earlier', ['fills.csv']]);
});

test('a file that cannot be written is 1', async () => {
  const { cli } = await against();
  const folder = dirname(saved(''));
  for (const path of [folder, `${folder}/missing/fills.csv`])
    expect(await cli(`export -o ${path}`)).toMatchObject({ code: 1, stderr: expect.stringContaining(path) });
});

test('an account whose broker is down is named, as its latest fills may be missing', async () => {
  const { cli } = await against(fills([FILL], null, [{ accountId: 'acc_1', message: 'It is down.' }]));
  expect((await cli('export')).stderr).toMatch(/acc_1: It is down/);
});
