import * as z from 'zod';
import { Batch, Operation } from '../../orders/views/schemas/submission.ts';
import { RejectedBatch, RejectedOperation } from './schemas/errors.ts';

export type Schema = z.core.$ZodType;
export type Content = Record<string, Schema>;

export interface Answer {
  description: string;
  /** Absent for a 204. */
  schema?: Schema;
  mediaType?: string;
  headers?: ('Location' | 'Retry-After')[];
}

/** What is particular to one route. Its access, path parameters, common headers and errors follow from its key. */
export interface Description {
  operationId: string;
  summary: string;
  description?: string;
  /** The very schema that the route validates with. */
  query?: Schema;
  /** The very schema that the route validates with. */
  body?: Schema;
  /** In place of `body`, by media type, for a route that takes more than JSON. */
  upload?: Content;
  /** How a change is keyed, where that is not by an optional `Idempotency-Key` alone. */
  keyedBy?: 'header' | 'header_or_client_order_id' | 'header_or_client_id' | 'header_or_transaction_id';
  answers: Record<number, Answer>;
}

/** One tag of the document, with its routes by their keys. */
export interface Section {
  name: string;
  description: string;
  routes: Record<string, Description>;
}

export const PROBLEM_JSON = 'application/problem+json';

/** Gives a request schema its name among the document's components. */
export function named(id: string, schema: Schema, description?: string): Schema {
  z.globalRegistry.add(schema, { id, description });
  return schema;
}

type Answers = Description['answers'];

export const ok = (schema: Schema, description: string): Answers => ({ 200: { description, schema } });

export const created = (schema: Schema, ...headers: 'Location'[]): Answers => ({
  201: { description: 'Created.', schema, headers },
});

export const DONE: Answers = { 204: { description: 'Done.' } };

/** The statuses that `submissionReply` gives. */
const outcomes = (schema: Schema, rejected: Schema): Answers => ({
  200: { description: 'Settled: `applied`, `partial` or `no_change`.', schema },
  202: {
    description: '`pending` or `unknown`. It settles by itself: read `Location`, or retry with the same key.',
    schema,
    headers: ['Location', 'Retry-After'],
  },
  424: {
    description: '`rejected`: proven not to have happened. A fresh attempt needs a new key.',
    schema: rejected,
    mediaType: PROBLEM_JSON,
  },
});

export const OPERATION_OUTCOMES = outcomes(Operation, RejectedOperation);
export const BATCH_OUTCOMES = outcomes(Batch, RejectedBatch);

export const placed = (schema: Schema): Answers => ({
  201: { description: 'At the venue: `applied` or `partial`.', schema, headers: ['Location'] },
});
