import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import * as z from 'zod/mini';
import {
  deleteProfile,
  listProfiles,
  MAX_FILE_BYTES,
  type Profile,
  readFile,
  readProfile,
  saveFile,
  saveProfile,
} from '../../accounts/provisioning/profiles.ts';
import type { SymbolRules } from '../../accounts/symbol-rules.ts';
import type { Change } from '../../idempotency/change.ts';
import { digest, stated } from '../../platform/digest.ts';
import { notFound, type Refusal, refuse, refuseField } from '../../platform/refusal.ts';
import { bodyBytes, parseJson, readBody } from '../body.ts';
import { type ChangeRequest, changeRoute, noBody } from '../change-route.ts';
import type { ProfileView } from '../openapi/schemas/account.ts';
import { Refused } from '../refused.ts';
import { json } from '../reply.ts';
import { type Authenticated, plainRoute } from '../route.ts';
import { choice, object, optional, positiveDecimal, text, validate, venueId } from '../schema.ts';
import type { Venues } from './account-body.ts';
import { baseUrl, name, TUNING } from './fields.ts';

export const PROFILES = '/users/current/provisioning-profiles';

export const SymbolsFile = z.record(
  text(64),
  object({
    symbol: optional(text(64)),
    lotStep: optional(positiveDecimal),
    minQuantity: optional(positiveDecimal),
    maxQuantity: optional(positiveDecimal),
  }),
  'must be an object with an entry for each symbol',
);

const defaults = ({ adapters }: Venues) =>
  optional(object({ type: optional(choice([...adapters.keys()])), baseUrl: optional(baseUrl), ...TUNING }));

export const newProfileBody = (venues: Venues) => object({ name, venue: defaults(venues) });
export const profileUpdateBody = (venues: Venues) => object({ name: optional(name), venue: defaults(venues) });

const profileView = ({ id, name, venue, files }: Profile): ProfileView => ({ _id: id, id, name, venue, files });

const namedProfile = ({ event, caller, context }: Authenticated): Promise<Profile | undefined> =>
  readProfile(context, caller.orgId, (event.pathParameters?.id ?? '').slice(0, 64));

const onProfile =
  <T>(request: Authenticated, change: (profile: Profile) => Promise<Change<T> | Refusal>) =>
  async (): Promise<Change<T> | Refusal> => {
    const profile = await namedProfile(request);
    return profile ? change(profile) : notFound('provisioning profile');
  };

const fileName = ({ pathParameters }: APIGatewayProxyEventV2): string =>
  validate(object({ fileName: venueId }), { fileName: pathParameters?.fileName }).fileName;

/** The body itself, or the part named `file` of a form, as MetaApi takes it. */
async function uploaded(event: APIGatewayProxyEventV2): Promise<Uint8Array> {
  const type = event.headers['content-type'] ?? '';
  if (!type.startsWith('multipart/form-data')) return bodyBytes(event);
  const readForm = async (body: Uint8Array<ArrayBuffer>) =>
    new Response(body, { headers: { 'content-type': type } }).formData();
  const form = await readForm(bodyBytes(event)).catch(() => undefined);
  const file = form?.get('file');
  if (!file) throw new Refused(refuseField('file', 'is required in a form'));
  return new Uint8Array(await new Response(file).arrayBuffer());
}

export const PROFILE_ROUTES = [
  plainRoute(`GET ${PROFILES}`, async ({ caller, context }) =>
    json(200, (await listProfiles(context, caller.orgId)).map(profileView)),
  ),

  plainRoute(`GET ${PROFILES}/{id}`, async (request) => {
    const profile = await namedProfile(request);
    return profile ? json(200, profileView(profile)) : notFound('provisioning profile');
  }),

  plainRoute(`GET ${PROFILES}/{id}/{fileName}`, async (request) => {
    const [profile, file] = [await namedProfile(request), fileName(request.event)];
    const content = profile && (await readFile(request.context, profile, file));
    return content ? json(200, { name: file, base64: Buffer.from(content).toString('base64') }) : notFound('file');
  }),

  changeRoute(`POST ${PROFILES}`, (request): ChangeRequest<Profile> => {
    const { event, caller, context } = request;
    const asks = validate(newProfileBody(context), readBody(event));
    const profile = {
      id: `prof_${context.random(12)}`,
      orgId: caller.orgId,
      version: 0,
      name: asks.name,
      venue: asks.venue ?? {},
      files: [],
    };
    return { asks, change: async () => saveProfile(profile), answer: (made) => json(201, profileView(made)) };
  }),

  changeRoute(`PUT ${PROFILES}/{id}`, (request) => {
    const asks = validate(profileUpdateBody(request.context), readBody(request.event));
    const update = async (old: Profile) =>
      saveProfile({ ...old, name: asks.name ?? old.name, venue: { ...old.venue, ...stated(asks.venue ?? {}) } });
    return { asks, change: onProfile(request, update) };
  }),

  changeRoute(`PUT ${PROFILES}/{id}/{fileName}`, async (request) => {
    const [file, content] = [fileName(request.event), await uploaded(request.event)];
    // As from a mistyped upload, which would otherwise erase every rule in symbols.json.
    if (content.length === 0) throw new Refused(refuseField('file', 'is empty'));
    if (content.length > MAX_FILE_BYTES)
      throw new Refused(
        refuse('body_too_large', `The file has ${content.length} bytes; the limit is ${MAX_FILE_BYTES}.`),
      );
    const rules: SymbolRules | undefined =
      file.toLowerCase() === 'symbols.json' ? Object.entries(validate(SymbolsFile, parseJson(content))) : undefined;
    const asks = { content: digest(Buffer.from(content).toString('base64')) };
    return {
      asks,
      change: onProfile(request, async (profile) => saveFile(profile, rules ? 'symbols.json' : file, content, rules)),
    };
  }),

  changeRoute(`DELETE ${PROFILES}/{id}`, (request) => {
    noBody(request.event);
    return { change: onProfile(request, (profile) => deleteProfile(request.context, profile)) };
  }),
];
