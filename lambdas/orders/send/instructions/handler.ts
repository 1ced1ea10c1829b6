import type { Conclusion } from '../../../domain/conclusion.ts';
import { rejected } from '../../../domain/conclusion.ts';
import type { Instruction } from '../../../domain/instruction.ts';
import type { Operation } from '../../../domain/operation.ts';
import { hasLevels, type Levels } from '../../../domain/terms.ts';
import type { Finding, Review } from '../../../domain/transition.ts';
import type { Command, SendResult } from '../../../domain/venue.ts';
import type { Write } from '../../../platform/table.ts';
import type { Job } from '../job.ts';

export type Readiness =
  /** `instruction` is stored with the attempt, if preparing has added to it, and so is a `reservation` under a cumulative limit. */
  | { kind: 'ready'; command: Command; instruction?: Instruction; reservation?: Write[] }
  /** `onTarget` says that the venue is answering, and that only the state of what it acts on is in the way. */
  | { kind: 'waiting'; onTarget?: boolean }
  /** There is nothing to send. */
  | Conclusion;

/** What differs between kinds of instruction. Winning the right to send, sending and settling are the same for all. */
export interface InstructionHandler<I extends Instruction> {
  prepare(job: Job, operation: Operation<I>): Promise<Readiness>;
  /** After a send whose answer was unclear: has it taken effect? */
  observe(job: Job, operation: Operation<I>): Promise<Finding>;
  /** After a clear answer: does the target tell another story? */
  review?(job: Job, operation: Operation<I>, result: SendResult, command: Command): Promise<Review | undefined>;
}

/** Another change has come first, and the order that would result is not the one that was allowed. */
export const unapproved = ({ approved = {} }: Instruction, resulting: Levels): Conclusion | undefined =>
  hasLevels({ ...approved, ...resulting }, approved)
    ? undefined
    : rejected('changed_since_approval', 'The order has changed since this was checked. Ask again.');

export const WAITING: Readiness = { kind: 'waiting' };
