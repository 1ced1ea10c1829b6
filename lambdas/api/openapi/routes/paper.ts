import { PriceBody, StopOutBody } from '../../../paper/controls.ts';
import { FaultBody } from '../../../paper/faults.ts';
import { PAPER_PATH } from '../../../paper/paper-api.ts';
import { created, named, ok, type Section } from '../description.ts';
import { Faults, Ledger, PaperAccess, Price } from '../schemas/paper.ts';

const CONTROL = `${PAPER_PATH}/control/{accountId}`;

export const PAPER: Section = {
  name: 'Paper venue',
  description: 'The controls of the simulated broker, on a stack that has it.',
  routes: {
    'GET /v1/accounts/{accountId}/paper': {
      operationId: 'getPaperAccess',
      summary: "Get the token for a paper account's controls",
      answers: ok(PaperAccess, 'It lasts until the API key that fetched it is revoked or rotated.'),
    },
    [`GET ${CONTROL}/ledger`]: {
      operationId: 'getPaperLedger',
      summary: 'Read what really reached the venue',
      answers: ok(Ledger, 'The whole ledger.'),
    },
    [`POST ${CONTROL}/prices`]: {
      operationId: 'movePaperPrice',
      summary: 'Move a price',
      description: 'This fills resting orders, and triggers stop-losses and take-profits. It lists a new symbol too.',
      body: PriceBody,
      answers: ok(Price, 'The price as it now is.'),
    },
    [`POST ${CONTROL}/stop-out`]: {
      operationId: 'stopOutPaperPosition',
      summary: 'Close a position, as a broker does when margin runs out',
      body: StopOutBody,
      answers: ok(Price, 'The price at which it was closed.'),
    },
    [`POST ${CONTROL}/faults`]: {
      operationId: 'armPaperFault',
      summary: 'Set a fault',
      body: named(
        'PaperFault',
        FaultBody,
        'It strikes the next trade, or the next `times`. `fail_lookups` strikes reads, by default until cleared.',
      ),
      answers: created(Faults),
    },
    [`GET ${CONTROL}/faults`]: {
      operationId: 'listPaperFaults',
      summary: 'List faults',
      answers: ok(Faults, 'The faults.'),
    },
    [`DELETE ${CONTROL}/faults`]: {
      operationId: 'clearPaperFaults',
      summary: 'Clear all faults',
      answers: ok(Faults, 'An empty list.'),
    },
  },
};
