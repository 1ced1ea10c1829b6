import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { openApiDocument } from '../../build/openapi/document.ts';

/** Headers that a caller acts on, so that an answer may have one only where the document says. */
const TELLING_HEADERS = ['Idempotent-Replayed', 'Location', 'Retry-After', 'WWW-Authenticate'];

/** Judges requests and answers by an OpenAPI document. A schema is compiled when it is first needed. */
export function judgeBy(document) {
  const ajv = new Ajv2020({ strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } });
  addFormats(ajv).addFormat('decimal', true).addSchema(document, 'openapi');
  const templates = Object.keys(document.paths).map((template) => ({
    template,
    pattern: new RegExp(`^${template.replace(/\{\w+\}/g, '[^/]+')}$`),
  }));

  const at = (pointer) => pointer.reduce((node, name) => node?.[name], document);
  const followed = (pointer) => at(pointer)?.$ref?.split('/').slice(1) ?? pointer;

  function operationAt(method, url) {
    const [path, verb] = [url.split('?')[0], method.toLowerCase()];
    const found = templates.find(({ template, pattern }) => document.paths[template][verb] && pattern.test(path));
    return found && ['paths', found.template, verb];
  }

  function bodyFaults(owner, mediaType, body) {
    const pointer = [...owner, 'content', mediaType, 'schema'];
    if (!at(pointer)) return [`no ${mediaType} body is described`];
    const fragment = pointer.map((name) => encodeURIComponent(name.replaceAll('/', '~1'))).join('/');
    const validate = ajv.getSchema(`openapi#/${fragment}`);
    if (validate(body)) return [];
    return validate.errors.map(
      ({ instancePath, message, params }) => `body${instancePath} ${message} ${JSON.stringify(params)}`,
    );
  }

  return {
    requestFaults: (method, url, body) =>
      bodyFaults([...operationAt(method, url), 'requestBody'], 'application/json', body),

    answerFaults(method, url, { status, headers, text, body }) {
      const operation = operationAt(method, url);
      if (!operation) return status >= 400 ? [] : ['the route is not described'];
      const response = [String(status), `${String(status)[0]}XX`]
        .map((name) => followed([...operation, 'responses', name]))
        .find(at);
      if (!response) return ['the status is not described'];
      const { content, headers: described = {} } = at(response);
      const strays = TELLING_HEADERS.filter((name) => name.toLowerCase() in headers && !described[name]);
      return [
        ...strays.map((name) => `${name} is not described`),
        ...(content || text ? bodyFaults(response, headers['content-type'], body) : []),
      ];
    },
  };
}

let judge;

/** Passes an answer on, or throws if it is not as the OpenAPI document says. */
export function asDocumented(method, path, answer) {
  judge ??= judgeBy(openApiDocument());
  const faults = judge.answerFaults(method, path, answer);
  if (faults.length === 0) return answer;
  const lines = [`${method} ${path} answered ${answer.status}, against the OpenAPI document:`, ...faults];
  throw new Error([...lines, answer.text.slice(0, 2000)].join('\n'));
}
