import * as z from 'zod';
import type { Access } from '../../accounts/credentials/credential.ts';
import { isMetaTraderPath } from '../metatrader/dialect.ts';
import type { Components } from './components.ts';
import type { Description } from './description.ts';
import { changeHeaders, pathParameters, queryParameters } from './parameters.ts';
import { answerResponse, errorResponses, paperErrorResponses } from './responses.ts';
import { STATUS_OF_CODE } from './schemas/errors.ts';

export interface Endpoint extends Description {
  method: string;
  path: string;
  tag: string;
}

const ERROR_STATUSES = [...new Set(Object.values(STATUS_OF_CODE))];
/** A read has no key, no body and no effect. */
const ONLY_FOR_CHANGES = [409, 413, 422];

function requestBody(components: Components, { body, upload }: Endpoint): object | undefined {
  if (upload) return { required: true, content: components.content(upload) };
  // The API reads no body as an empty object.
  return (
    body && { required: !z.safeParse(body, {}).success, content: components.content({ 'application/json': body }) }
  );
}

function common(components: Components, endpoint: Endpoint, keyed: boolean, errors: object): object {
  const { operationId, summary, description, tag, path, query, keyedBy, answers } = endpoint;
  const responses = Object.entries(answers).map(([status, answer]) => [
    status,
    answerResponse(components, answer, keyed),
  ]);
  return {
    operationId,
    summary,
    description,
    tags: [tag],
    parameters: [
      ...pathParameters(components, path),
      ...(query ? queryParameters(components, query) : []),
      ...(keyed ? changeHeaders(components, keyedBy) : []),
    ],
    requestBody: requestBody(components, endpoint),
    responses: { ...errors, ...Object.fromEntries(responses) },
  };
}

export function apiOperation(components: Components, endpoint: Endpoint, needs: Access): object {
  const changes = endpoint.method !== 'GET';
  const statuses = ERROR_STATUSES.filter((status) => changes || !ONLY_FOR_CHANGES.includes(status));
  const errors = errorResponses(components, isMetaTraderPath(endpoint.path) ? 'MetaApi' : 'Problem', statuses);
  return {
    ...common(components, endpoint, changes, errors),
    description: [endpoint.description, `Needs \`${needs}\` access.`].filter(Boolean).join('\n\n'),
    security: [{ bearer: [needs] }, { authToken: [needs] }],
  };
}

/** The paper venue is a broker: it has its own token, and knows nothing of idempotency keys. */
export const paperOperation = (components: Components, endpoint: Endpoint): object => ({
  ...common(components, endpoint, false, paperErrorResponses(components)),
  security: [{ paperToken: [] }],
});
