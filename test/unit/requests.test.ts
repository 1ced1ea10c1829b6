import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hostFault } from '../../lambdas/accounts/allowed-hosts.ts';
import { OrderBody, orderIntent } from '../../lambdas/api/order-body.ts';
import { Refused } from '../../lambdas/api/reply.ts';
import { actorAndReason, idempotencyKey, preferences, readBody } from '../../lambdas/api/request.ts';
import { validate } from '../../lambdas/api/schema.ts';

const SEEDED = { seed: 1, numRuns: 500 };
const BUY = { symbol: 'EURUSD', side: 'buy', quantity: '1' };
const parse = (body) =>
  orderIntent('', validate(OrderBody, readBody({ body: typeof body === 'string' ? body : JSON.stringify(body) })))
    .instruction;
const quantityOf = (numeral) => parse(`{"symbol":"X","side":"buy","quantity":${numeral}}`).terms.quantity;

describe('an order', () => {
  test.for([
    [{ limit_price: '1' }, 'limit_price: is not known; did you mean limitPrice?'],
    [{ limitPrice: '1' }, 'limitPrice: is not allowed when type is "market"'],
    [{ type: 'limit' }, 'limitPrice: is required when type is "limit"'],
    [{ type: 'stop_limit', limitPrice: '1' }, 'stopPrice: is required when type is "stop_limit"'],
    [{ quantity: null }, 'quantity: is required'],
    [{ notional: '5' }, 'quantity: is not allowed when notional is given'],
    [{ quantity: '1,000' }, 'quantity: must be a number such as'],
    [{ quantity: 0 }, 'quantity: must be greater than zero'],
    [{ quantity: '-1' }, 'quantity: must be greater than zero'],
    [{ quantity: '1e-19' }, 'quantity: must have at most 18 digits'],
    [{ quantity: ['1'] }, 'quantity: must be a number'],
    [{ side: 'long' }, 'side: must be one of buy, sell'],
    [{ symbol: undefined }, 'symbol: is required'],
    [{ timeInForce: 'gtd' }, 'expiresAt: is required when timeInForce is "gtd"'],
    [{ sendBy: '2027-01-04T14:30:00' }, 'sendBy: must be a date and time with seconds and a zone'],
    [{ sendBy: '2027-02-30T14:30:00Z' }, 'sendBy: must be a date and time'],
    [{ clientOrderId: 'a\tb' }, 'clientOrderId: must not hold control characters'],
    [{ allowDuplicate: 'false' }, 'allowDuplicate: must be true or false'],
  ])('with %j is refused by name', ([change, message]) => {
    expect(() => parse({ ...BUY, ...change })).toThrow(message);
  });

  test.for(['5', 'null', '[]', '"buy"'])('that is just %s is refused as no object', (body) => {
    expect(() => parse(body)).toThrow(/^body: must be a JSON object$/);
  });

  test('keeps digits that a double would lose', () => {
    expect(quantityOf('123456789012345678.000000000000000001')).toBe('123456789012345678.000000000000000001');
  });

  test('has one quantity however it is spelt', async () => {
    await fc.assert(
      fc.property(fc.bigInt(1n, 10n ** 17n), fc.nat(17), fc.nat(5), (units, places, zeros) => {
        const digits = String(units).padStart(places + 1, '0');
        const pointed = `${digits.slice(0, digits.length - places)}.${digits.slice(digits.length - places)}`;
        const canonical = pointed.replace(/\.?0*$/, '');
        const spellings = [`${units}e-${places}`, `"${pointed}${'0'.repeat(zeros)}"`, `" +${canonical} "`, canonical];
        expect(spellings.map(quantityOf)).toEqual(spellings.map(() => canonical));
      }),
      SEEDED,
    );
  });

  test('has one expiry in whatever zone it is given', () => {
    const expiry = (expiresAt) => parse({ ...BUY, timeInForce: 'GTD', expiresAt }).terms.expiresAt;
    expect(
      ['2027-01-04T14:30:00Z', '2027-01-04 15:30:00.000000+01:00', '2027-01-04T15:30:00 01:00'].map(expiry),
    ).toEqual(Array(3).fill('2027-01-04T14:30:00.000Z'));
  });

  test('has one comment however its accents are encoded, and none if it is empty', () => {
    const commentOf = (comment) => orderIntent('', validate(OrderBody, { ...BUY, comment })).comment;
    expect(['caf\u00e9', 'cafe\u0301', ''].map(commentOf)).toEqual(['caf\u00e9', 'caf\u00e9', undefined]);
  });

  test('is good for the day only if it is a plain market order', () => {
    const changes = [{}, { stopLoss: '1' }, { type: 'limit', limitPrice: '1' }];
    expect(changes.map((change) => parse({ ...BUY, ...change }).terms.timeInForce)).toEqual(['day', 'gtc', 'gtc']);
  });

  test('is accepted or refused, never a crash, whatever its fields hold', async () => {
    const name = fc.constantFrom(
      'symbol',
      'quantity',
      'type',
      'limitPrice',
      'sendBy',
      'comment',
      '__proto__',
      'constructor',
    );
    await fc.assert(
      fc.property(name, fc.oneof(fc.json(), fc.string({ unit: 'binary' }).map(JSON.stringify)), (field, value) => {
        const { [field]: _, ...rest } = BUY;
        try {
          parse(`${JSON.stringify(rest).slice(0, -1)},"${field}":${value}}`);
        } catch (error) {
          expect(error).toBeInstanceOf(Refused);
        }
      }),
      SEEDED,
    );
  });
});

describe('headers', () => {
  test.for([
    ['"abc"', 'abc'],
    ['"a\\"b\\\\"', 'a"b\\'],
    ['a"b', 'a"b'],
    ['😀'.repeat(255), '😀'.repeat(255)],
  ])('the key %s is read whole', ([header, key]) => {
    expect(idempotencyKey({ 'idempotency-key': header })).toBe(key);
  });

  test.for(['', '""', 'a'.repeat(256), 'a\tb', 'a\u0085b', 'a\u2066b', 'a\uFFFDb'])(
    'the key %j is refused',
    (header) => {
      expect(() => idempotencyKey({ 'idempotency-key': header })).toThrow(/^Idempotency-Key must/);
    },
  );

  test.for([
    ['Respond-Async , wait = 5', { respondAsync: true, waitMs: 5_000 }],
    ['wait=600', { respondAsync: false, waitMs: 20_000 }],
    ['return=minimal, nowait=3, wait=soon', { respondAsync: false, waitMs: 0 }],
  ])('Prefer: %s', ([prefer, expected]) => {
    expect(preferences({ prefer })).toEqual(expected);
  });

  test('actor and reason are cleaned before they are judged', () => {
    const read = (headers) => actorAndReason(headers, { credentialId: 'key_1' }, 'unknown');
    expect(read({ 'x-actor': 'api-key:key_1', 'x-reason': 'up 5%%20today%0A' })).toEqual({
      actor: 'api-key:key_1',
      reason: 'up 5% today',
    });
    expect(() => read({ 'x-actor': 'us\u202eer:root' })).toThrow('reserved prefix');
    expect(() => read({ 'x-reason': 'x'.repeat(501) })).toThrow('at most 500');
  });
});

test.for([
  ['https://api.broker.example', undefined],
  ['http://127.0.0.1:1', undefined],
  ['http://api.broker.example', 'https'],
  ['https://evilbroker.example', 'allowedHosts'],
  ['https://api.broker.example.evil.example', 'allowedHosts'],
])('the host of %s is judged by its name alone', ([url, fault]) => {
  expect(hostFault(new URL(url), ['*.broker.example', '127.0.0.1'])).toEqual(fault && expect.stringContaining(fault));
});
