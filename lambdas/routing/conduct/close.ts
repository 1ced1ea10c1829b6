import { noChange } from '../../model/conclusion.ts';
import type { Close, Instruction } from '../../model/instruction.ts';
import { lookUpOne, wantedFor } from '../refresh.ts';
import type { Conduct } from './conduct.ts';
import { sightPosition } from './target.ts';

export const close: Conduct<Instruction & Close> = {
  // The list of positions can lag behind a fill, so the venue is asked to close without a look at it first.
  prepare: async (_job, { instruction }) => ({ kind: 'ready', command: instruction }),

  // By the ref alone. That the position has shrunk or gone says nothing of who did it.
  observe: (job, operation) => lookUpOne(job, wantedFor(operation)),

  async review(job, { instruction }, result) {
    if (result.kind !== 'refused' || !result.missing) return undefined;
    const sighting = await sightPosition(job, instruction.positionId);
    return sighting.kind === 'absent' ? noChange('The position is not open.') : undefined;
  },
};
