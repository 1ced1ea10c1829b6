import type { Evidence, Violation } from './evidence.ts';
import { keyViolations } from './keys.ts';
import { outcomeViolations, unsettled } from './outcomes.ts';
import { Records } from './records.ts';
import { sendViolations } from './sends.ts';

/** Holds all that the API said against what the venue did. */
export function audit(evidence: Evidence): Violation[] {
  const records = new Records(evidence);
  const ofIntents = evidence.intents.flatMap((intent) =>
    [keyViolations, outcomeViolations, unsettled]
      .flatMap((check) => [...check(records, intent)])
      .map(({ kind, detail }) => ({ kind, detail: `${intent.key}: ${detail}` })),
  );
  return [...sendViolations(records), ...ofIntents];
}
