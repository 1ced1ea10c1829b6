import { PAPER_PATH, PAPER_ROUTES } from '../../paper/paper-api.ts';
import { ROUTES } from '../routes/index.ts';
import { Components } from './components.ts';
import { apiOperation, type Endpoint, paperOperation } from './operation.ts';
import { SECTIONS } from './routes/index.ts';

const INTRODUCTION = `An order API that makes retrying a trade safe: one intent trades at most once.

1. Choose one idempotency key for each intent, before you send it.
2. After silence, a 5xx or a 429, send the same request with the same key, until you get an answer.
3. Never make a new key for an order whose outcome you do not know.

Request schemas show the usual spelling of each field. The API also takes \`null\` for an optional field, an enum in any
case, and a number as a string. In an account's \`limits\`, \`null\` removes a limit. The API refuses a field that it does
not know. Response schemas list every member that this version sends; a later one may add more, so ignore those that you
do not know.`;

const SECURITY_SCHEMES = {
  bearer: {
    type: 'http',
    scheme: 'bearer',
    description: 'An API key. Its access is `read`, `trade`, `manage` or `own`.',
  },
  authToken: { type: 'apiKey', in: 'header', name: 'auth-token', description: "The same key, in MetaApi's header." },
  paperToken: {
    type: 'apiKey',
    in: 'header',
    name: 'auth-token',
    description: 'The `token` from `GET /v1/accounts/{accountId}/paper`.',
  },
};

/** The paper venue's other routes are its broker's side, which only Orderonce calls. */
const PAPER_CONTROLS = [...PAPER_ROUTES.keys()].filter((key) => key.includes(`${PAPER_PATH}/control/`));

function endpointOf(key: string): Endpoint {
  const [method = '', path = ''] = key.split(' ');
  for (const { name: tag, routes } of SECTIONS) if (routes[key]) return { ...routes[key], method, path, tag };
  throw new Error(`${key} has no description. Add one under lambdas/api/openapi/routes.`);
}

/** OpenAPI 3.1 for every route, as plain JSON. */
export function openApiDocument(): object {
  const components = new Components();
  const paths: Record<string, object> = {};
  function add(key: string, describe: (endpoint: Endpoint) => object): void {
    const endpoint = endpointOf(key);
    paths[endpoint.path] = { ...paths[endpoint.path], [endpoint.method.toLowerCase()]: describe(endpoint) };
  }
  for (const { key, needs } of ROUTES) add(key, (endpoint) => apiOperation(components, endpoint, needs));
  for (const key of PAPER_CONTROLS) add(key, (endpoint) => paperOperation(components, endpoint));

  // Viewers keep the document's order, and the sections have the one to read in.
  const inOrder = SECTIONS.flatMap(({ routes }) => Object.keys(routes).map((key) => endpointOf(key).path));
  const document = {
    openapi: '3.1.0',
    info: {
      title: 'Orderonce',
      version: '1',
      description: INTRODUCTION,
      license: { name: 'Apache-2.0', identifier: 'Apache-2.0' },
    },
    servers: [{ url: '/', description: 'The stack that serves this document.' }],
    tags: SECTIONS.map(({ name, description }) => ({ name, description })),
    paths: Object.fromEntries(inOrder.map((path) => [path, paths[path]])),
    components: { ...components.all, securitySchemes: SECURITY_SCHEMES },
  };
  // Drops each member that is undefined.
  return JSON.parse(JSON.stringify(document));
}
