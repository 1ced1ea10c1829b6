import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { identify, ordersOf } from '../../lib/cli/basket/identity.ts';
import { readBasket } from '../../lib/cli/basket/read-basket.ts';

const SAMPLE = readFileSync('examples/basket.csv', 'utf8');
const DEFAULTS = { encoding: 'utf-8', accountId: 'acc_1', ignoreColumn: [], keepCase: false, sellsFirst: false };

const read = (contents, options) => readBasket(Buffer.from(contents), { ...DEFAULTS, ...options });
const batchOf = async (contents) =>
  ordersOf(await identify('b', read(contents))).map(({ comment: _, ...order }) => order);
const quantityOf = (cell, options) => read(`symbol;side;qty\nAAPL;buy;${cell}`, options)[0].terms.quantity;

function errorsOf(reading) {
  try {
    return `It was read as ${JSON.stringify(reading())}`;
  } catch ({ message, details }) {
    return [message, ...details].join('\n');
  }
}

test('the sample is read as it is written, and its keys are stored format', async () => {
  expect(
    read(SAMPLE).map(({ terms, stage }) => [
      stage,
      ...['side', 'quantity', 'symbol', 'type', 'limitPrice'].map((name) => terms[name]),
    ]),
  ).toEqual([
    [0, 'sell', '1200', 'AAPL', 'market', undefined],
    [0, 'sell', '0.75', 'GBPUSD', 'limit', '1.3125'],
    [1, 'buy', '0.5', 'EURUSD', 'market', undefined],
    [1, 'buy', '0.5', 'EURUSD', 'market', undefined],
    [1, 'buy', '2', 'XAUUSD', 'limit', '1950.5'],
  ]);
  const { key, lines } = await identify('Monday 1', read(SAMPLE).slice(2, 4));
  expect([key, ...lines.map(({ clientOrderId }) => clientOrderId)]).toMatchInlineSnapshot(`
    [
      "basket:monday%201",
      "basket:monday%201:zg6NQlwLS8PvoVPv2AG-KWohi6-TZrEBIMvrI-lxCyo:1",
      "basket:monday%201:zg6NQlwLS8PvoVPv2AG-KWohi6-TZrEBIMvrI-lxCyo:2",
    ]
  `);
});

test('the sample makes the same batch however a spreadsheet saves it', async () => {
  const [header, ...orders] = parse(SAMPLE);
  const whole = (items) => fc.shuffledSubarray(items, { minLength: items.length });
  const saving = fc.record({
    separator: fc.constantFrom(',', ';', '\t', '|'),
    mark: fc.constantFrom('.', ','),
    casing: fc.constantFrom('toString', 'toUpperCase', 'toLowerCase'),
    lineEnd: fc.constantFrom('\n', '\r\n', '\r'),
    rows: whole([...orders, [], header.map(() => '')]),
    columns: whole(header.map((_, index) => index)),
    ...Object.fromEntries(
      ['bom', 'declared', 'titled', 'quoted', 'padded', 'spaced'].map((name) => [name, fc.boolean()]),
    ),
  });
  const expected = await batchOf(SAMPLE);

  const property = fc.property(saving, async (how) => {
    function cellOf(text) {
      const cell = (how.padded ? ` ${text} ` : text).replace(/(?<=\d)\.(?=\d)/, how.mark)[how.casing]();
      return how.quoted || cell.includes(how.separator) ? `"${cell}"` : cell;
    }
    const lineOf = (row) => (row.length ? how.columns.map((index) => cellOf(row[index])).join(how.separator) : '');
    const headings = header.map((name) => (how.spaced ? name.replace(/[A-Z]/g, ' $&') : name));
    const lines = [
      ...(how.declared ? [`sep=${how.separator}`] : []),
      ...(how.titled ? [cellOf('Rebalance, 4 January; final'), ''] : []),
      ...[headings, ...how.rows].map(lineOf),
    ];
    expect(await batchOf((how.bom ? '\ufeff' : '') + lines.join(how.lineEnd))).toEqual(expected);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test.each([
  ['0,500', '0.5'],
  ['.5', '0.5'],
  ['+100', '100'],
  ['1234,567', '1234.567'],
  ['1,000.50', '1000.5'],
  ['1.000,50', '1000.5'],
  ['1,000,000', '1000000'],
  ['1\u202f000', '1000'],
  ["1'000.25", '1000.25'],
  ['123456789012345678.000000000000000001', '123456789012345678.000000000000000001'],
])('%s can only be %s', (cell, value) => expect(quantityOf(cell)).toBe(value));

test.each(['1,000', '1.000', '12,345', '-5', '(5)', '$5', '5%', '1E+11', '1,00,0', '1 5', '1,000 000', '0', '#REF!'])(
  '%s is refused, by its cell',
  (cell) => expect(errorsOf(() => quantityOf(cell))).toContain(`C2: quantity "${cell}" is`),
);

test('--decimal settles a number, and refuses one that contradicts it', () => {
  expect(['point', 'comma'].map((decimal) => quantityOf('1,000', { decimal }))).toEqual(['1000', '1']);
  expect(errorsOf(() => quantityOf('0,5', { decimal: 'point' }))).toContain('C2');
});

test('other cells can show that a point is the decimal mark, but never what 1,000 is', () => {
  expect(quantityOf('1.085\nAAPL;buy;0.5')).toBe('1.085');
  for (const cells of ['1,000\nAAPL;buy;0.5', '1,000\nAAPL;buy;0,5', '1.000\nAAPL;buy;0,5\nAAPL;buy;0.5'])
    expect(errorsOf(() => quantityOf(cells))).toContain('C2');
});

test.each([
  ['an unknown column', 'symbol,side,qty,limt\nAAPL,buy,1,5', 'D1: "limt" is not known'],
  ['a share of something', 'symbol,side,qty %\nAAPL,buy,1', 'C1: "qty %" is not known'],
  ['a column with no heading', 'symbol,side,qty,\nAAPL,buy,1,5', 'D1: this column has values'],
  ['a column given twice', 'symbol,side,qty,shares\nAAPL,buy,1,5', 'D1: "shares" is a second column'],
  ['a bare decimal comma', 'symbol,side,qty,limit\nAAPL,buy,1,5,', 'Row 2 has 5 cells'],
  ['a file that was cut short', 'symbol,side,qty,limit\nAAPL,buy,10', 'Row 2 has 3 cells'],
  ['a header that was sorted down', 'AAPL,buy,1\nsymbol,side,qty\nTSLA,buy,1', 'Row 1 is an order'],
  ['a stray quote', 'symbol,side,qty,note\nAAPL,buy,1,ok\nAAPL,buy,1,"a\nTSLA,buy,1,"b"', 'Row 3 has a stray'],
  [
    'a market order with a price',
    'symbol,side,qty,type,limit\nAAPL,buy,1,market,5',
    'E2: limitPrice "5" is not allowed',
  ],
  ['a limit order with none', 'symbol,side,qty,type\nAAPL,buy,1,limit', 'Row 2: limitPrice is required'],
  ['an empty account', 'account,symbol,side,qty\n,AAPL,buy,1', 'A2: accountId is required'],
  ['a total', 'sep=,\nTitle\n\nsymbol,side,qty\nAAPL,buy,1\n\nTOTAL,,1', 'B6: side is required'],
  ['a symbol whose case is in doubt', 'symbol,side,qty\nxauusd.r,buy,1', 'A2: symbol "xauusd.r"'],
  ['another encoding', Buffer.from(SAMPLE, 'latin1'), '--encoding'],
  ['no header', 'AAPL,buy,1', 'no header'],
  ['no orders', 'symbol,side,qty\n,,', 'no orders'],
  ['too many orders', `symbol,side,qty${'\nAAPL,buy,1'.repeat(501)}`, 'holds 500'],
])('%s is refused', (_, contents, error) => expect(errorsOf(() => read(contents))).toContain(error));

test('a price with no type is not a market order, and options settle the rest', () => {
  const contents = Buffer.from('\ufeffsymbol\tside\tqty\tlimit\tP&L\nxauusd.r\tbuy\t1\t5\t-3', 'utf16le');
  const [{ terms }] = read(contents, { encoding: 'utf-16', ignoreColumn: ['p&l'], keepCase: true });
  expect(terms).toMatchObject({ symbol: 'xauusd.r', type: 'limit', limitPrice: '5' });
});
