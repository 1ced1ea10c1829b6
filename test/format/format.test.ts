import { readFileSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { idOfRef, newId, refOf } from '../../lambdas/domain/id.ts';
import { KeyStore } from '../../lambdas/idempotency/key-store.ts';
import { newContext } from '../support/context.ts';
import { inProcess } from '../support/in-process.ts';
import { rawTable } from '../support/raw-table.ts';
import { play } from './scenario.ts';

// If one of these fails, a retry after the upgrade would be a new order. Change the code or migrate; never the values.

test('format 1: every call in a stored table still replays, and sends nothing', async () => {
  const { apiKey, answers, items } = JSON.parse(readFileSync('test/format/format-1.json', 'utf8'));
  const sent = [];
  const transport = async ({ method, headers }) => {
    sent.push(`${method} ${headers['apca-api-secret-key']}`);
    return { kind: 'unsent', cause: 'there is no venue' };
  };
  const context = { ...(await newContext()), transport };
  await Promise.all(items.map(rawTable(inject('dynamodbUrl'), context.tableName).put));
  const { call } = await inProcess(context);

  const replays = await play((route, request) => call(route, { ...request, credential: apiKey }));
  expect(replays).toEqual(answers.map((answer) => ({ ...answer, replayed: true })));
  expect(new Set(sent)).toEqual(new Set(['GET format-secret']));
  const burnt = {
    path: { accountId: answers[0].subject },
    body: { symbol: 'X', side: 'buy', quantity: 1 },
    key: 'burnt',
    credential: apiKey,
  };
  expect((await call('POST /v1/accounts/{accountId}/orders', burnt)).body.code).toBe('idempotency_key_voided');
});

test('format 1: key hashes, fingerprints, ids and refs', () => {
  const request = {
    scope: ['trading', 'org_000000000000', 'live'],
    key: 'sig-17',
    fields: { route: 'place', quantity: '0.5', side: 'buy' },
  };
  const { hash, fingerprint } = new KeyStore({ random: () => '' }, request);
  const id = newId('acc_000000000000', hash, Date.UTC(2027, 0, 4), 33);
  expect([hash, fingerprint, id, refOf(id)]).toEqual([
    'K#eCUFx8X8ml6AJGB7EjF3ZrHUvAalY+jPzlwsGFlEdf0=',
    '158jEpZ3XWSB5oVYEDBk0XUG6CsXZYEDqbhjyQANbcs=',
    '0000000000001mbezxt011r5575wty040v',
    'oo_r5575wty040v_1mbezxt011',
  ]);
  expect(idOfRef('acc_000000000000', refOf(id))).toBe(id);
});
