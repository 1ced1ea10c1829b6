import * as z from 'zod';
import { component, id } from '../../../orders/views/schemas/common.ts';
import { Batch, Operation } from '../../../orders/views/schemas/submission.ts';
import { STATUS_OF } from '../../reply.ts';

export const STATUS_OF_CODE: Record<string, number> = { ...STATUS_OF, internal_error: 500, recovering: 503 };

const code = z.enum(Object.keys(STATUS_OF_CODE)).meta({ id: 'ErrorCode', description: 'Stable: switch on this.' });

/** What some codes add, in either form of error. */
const FACTS = z
  .strictObject({
    fields: z.array(z.string()),
    field: z.string().describe('The leg of a batch that was refused, as in `orders.3`.'),
    operationId: id('op', 'bat').describe('The earlier operation that stands in the way.'),
    orderId: id('ord').describe('The earlier order that stands in the way.'),
    accountId: id('acc').describe('The account that stands in the way.'),
    hookId: id('hook').describe('The pre-trade hook that refused or failed.'),
    outcome: z.literal('unknown').describe('On a 5xx: it may have taken effect. Retry with the same key.'),
    created_id: z.string().describe('On a 500: what may now exist.'),
  })
  .partial().shape;

const RFC_9457 = { type: z.literal('about:blank'), title: z.string(), status: z.number(), detail: z.string() };

export const Problem = component('Problem', 'An RFC 9457 problem document.', {
  ...RFC_9457,
  code,
  errors: z.array(z.strictObject({ field: z.string(), message: z.string() })).optional(),
  ...FACTS,
});

const rejected = (name: string, { shape }: z.ZodObject): z.ZodType =>
  component(name, 'A problem document that has the fields of what was rejected.', {
    ...RFC_9457,
    code: z.literal('rejected'),
    ...shape,
  });

export const RejectedOperation = rejected('RejectedOperation', Operation);
export const RejectedBatch = rejected('RejectedBatch', Batch);

const METAAPI = {
  id: z.number().describe('The HTTP status.'),
  error: z.string().meta({ examples: ['ValidationError', 'NotFoundError'] }),
  message: z.string(),
};

export const MetaApiError = component('MetaApiError', 'An error in the form that a MetaApi client expects.', {
  ...METAAPI,
  code,
  details: z.array(z.strictObject({ parameter: z.string(), message: z.string() })).optional(),
  ...FACTS,
});

export const PaperError = component('PaperError', 'An error from the paper venue.', METAAPI);

export const GatewayError = component('GatewayError', "API Gateway's own answer.", { message: z.string() });
