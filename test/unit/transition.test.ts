import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isOpen, outcomeOf, statusOf } from '../../lambdas/domain/operation.ts';
import { transition } from '../../lambdas/domain/transition.ts';

const instruction = {
  kind: 'place',
  terms: { symbol: 'X', side: 'buy', type: 'market', quantity: '10', timeInForce: 'day' },
};
const QUEUED = { id: '0'.repeat(34), version: 1, instruction, sendByMs: 30, progress: { state: 'queued' } };
const verdict = { message: '' };

const attempt = (token) => ({ type: 'attempt', instruction, attempt: { token, deadlineMs: 40, quietUntilMs: 100 } });
const sent = (token, kind, report) => ({ type: 'sent', token, result: { kind, verdict, report } });
const looked = (basis, finding, startedAtMs = 0) => ({
  type: 'looked_up',
  basis,
  finding,
  startedAtMs,
  settleAfterMs: 10,
});
const found = (basis, report) => looked(basis, { kind: 'found', report });
const record = (status, filledQuantity, more) => ({ status, filledQuantity, venueStatus: status, ...more });

/** Applies an event as the store does. */
function step(operation, event, nowMs = 0) {
  const next = transition(operation, event, nowMs);
  return next === operation ? operation : { ...next, version: operation.version + 1 };
}

const SENDING = step(QUEUED, attempt('mine'));
const UNKNOWN = step(SENDING, sent('mine', 'unclear'));

describe('the right to send', () => {
  test('goes to one attempt, only from queued, and only in time', () => {
    expect(SENDING.progress.attempt.token).toBe('mine');
    for (const taken of [SENDING, UNKNOWN]) expect(step(taken, attempt('other'))).toBe(taken);
    expect(step(QUEUED, attempt('late'), 30)).toBe(QUEUED);
  });

  test('is given back only by its holder', () => {
    for (const kind of ['not_sent', 'refused', 'unclear', 'no_change'])
      expect(step(SENDING, sent('other', kind))).toBe(SENDING);
    expect(step(SENDING, sent('mine', 'not_sent')).progress.state).toBe('queued');
  });

  test('once used, cannot be withdrawn or run out', () => {
    const withdraw = { type: 'withdraw', conclusion: { ending: { state: 'rejected' } } };
    for (const used of [SENDING, UNKNOWN]) expect(step(used, withdraw)).toBe(used);
    expect(step(SENDING, { type: 'tick' }, 39)).toBe(SENDING);
    expect([QUEUED, SENDING, UNKNOWN].map((operation) => outcomeOf(step(operation, { type: 'tick' }, 9_999)))).toEqual([
      'rejected',
      'unknown',
      'unknown',
    ]);
  });
});

describe('absence is proven', () => {
  const after = (...lookups) =>
    outcomeOf(lookups.reduce((state, [kind, atMs]) => step(state, looked(state, { kind }, atMs), atMs + 1), UNKNOWN));

  test('by two complete lookups, both after the quiet period and a settling time apart', () => {
    expect(after(['absent', 100], ['failed', 105], ['absent', 111])).toBe('rejected');
  });

  test.for([
    ['one lookup', [['absent', 999]]],
    [
      'one that began before the quiet period ended',
      [
        ['absent', 99],
        ['absent', 200],
      ],
    ],
    [
      'two that are too close',
      [
        ['absent', 100],
        ['absent', 110],
      ],
    ],
    [
      'lookups that fail',
      [
        ['absent', 100],
        ['failed', 200],
        ['failed', 300],
      ],
    ],
    [
      'two with a trace of the order between them',
      [
        ['absent', 100],
        ['undecided', 150],
        ['absent', 200],
      ],
    ],
  ])('not by %s', ([, lookups]) => expect(after(...lookups)).toBe('unknown'));

  test('not by a lookup that was made for an earlier attempt', () => {
    const again = step(step(step(UNKNOWN, sent('mine', 'not_sent')), attempt('second')), sent('second', 'unclear'));
    expect(step(again, looked(UNKNOWN, { kind: 'absent' }, 500), 500)).toBe(again);
  });
});

describe('a slow writer', () => {
  test('does not take back a fill', () => {
    const part = step(UNKNOWN, found(UNKNOWN, record('partially_filled', '4')));
    const whole = step(part, found(part, record('filled', '10')));
    for (const stale of [record('acknowledged', '0'), record('partially_filled', '2')])
      expect(step(part, found(UNKNOWN, stale))).toBe(part);
    for (const stale of [
      found(part, record('partially_filled', '4')),
      found(part, record('canceled', '4')),
      sent('mine', 'accepted', { status: 'acknowledged' }),
    ]) {
      expect(step(whole, stale)).toBe(whole);
    }
  });

  test('does not take back an amendment', () => {
    const at = (limitPrice) => record('acknowledged', '0', { terms: { limitPrice } });
    const placed = step(UNKNOWN, found(UNKNOWN, at('1')));
    const amended = step(placed, found(placed, at('2')));
    expect(step(amended, found(placed, at('1'))).report.terms.limitPrice).toBe('2');
  });
});

test("only the venue's word reopens a final state, and that is a break", () => {
  const rejected = step(SENDING, sent('mine', 'refused'), 5);
  const late = step(rejected, found(rejected, record('acknowledged', '0')), 7);
  expect([rejected.closedAtMs, late.closedAtMs, late.breaks]).toEqual([
    5,
    undefined,
    [{ atMs: 7, was: 'rejected', became: 'acknowledged' }],
  ]);
});

test('whatever the events: a repeat changes nothing, only its sender requeues, and no final state changes in silence', async () => {
  const token = fc.constantFrom('a', 'b');
  const report = fc.constantFrom(
    record('acknowledged', '0'),
    record('partially_filled', '4'),
    record('filled', '10'),
    record('canceled', '4'),
    record('rejected', '0'),
    { status: 'filled', filledQuantity: '10' },
  );
  const event = fc.oneof(
    token.map((name) => () => attempt(name)),
    fc.tuple(token, fc.constantFrom('refused', 'not_sent', 'unclear')).map((given) => () => sent(...given)),
    token.map((name) => () => sent(name, 'accepted', { status: 'filled', filledQuantity: '10' })),
    fc.constant(() => ({ type: 'tick' })),
    report.map((given) => (basis) => found(basis, given)),
    fc.constantFrom('absent', 'failed', 'undecided').map((kind) => (basis, atMs) => looked(basis, { kind }, atMs)),
  );
  await fc.assert(
    fc.property(fc.array(fc.tuple(event, fc.nat(40), fc.nat(3)), { maxLength: 15, size: 'max' }), (steps) => {
      const history = [QUEUED];
      let nowMs = 0;
      for (const [make, pauseMs, staleness] of steps) {
        nowMs += pauseMs;
        const before = history.at(-1);
        const made = make(history.at(-1 - staleness) ?? QUEUED, nowMs);
        const after = step(before, made, nowMs);
        expect(step(after, made, nowMs)).toBe(after);
        expect(after.closedAtMs === undefined).toBe(isOpen(after));
        if (after.progress.state === 'queued' && before.progress.state !== 'queued')
          expect(made).toMatchObject(sent(before.progress.attempt.token, 'not_sent'));
        if (!isOpen(before) && statusOf(after) !== statusOf(before))
          expect(after.breaks.length).toBe((before.breaks?.length ?? 0) + 1);
        history.push(after);
      }
    }),
    { seed: 1, numRuns: 3_000 },
  );
});
