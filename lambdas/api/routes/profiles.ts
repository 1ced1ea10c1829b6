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
import { type ChangeRequest, changeRoute } from '../change-route.ts';
import { baseUrl, name, TUNING } from '../provisioning-fields.ts';
import { json, Refused } from '../reply.ts';
import { bodyBytes, parseJson } from '../request.ts';
import { type Authenticated, openapi, type Request, route, type Venues, type View } from '../route.ts';
import { choice, object, optional, positiveDecimal, text, validate, venueId } from '../schema.ts';

const PROFILES = '/users/current/provisioning-profiles';

const SymbolsFile = z.record(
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

const profileView = ({ id, name, venue, files }: Profile): View<'Profile'> => ({ _id: id, id, name, venue, files });

const namedProfile = ({ param, caller, context }: Authenticated): Promise<Profile | undefined> =>
  readProfile(context, caller.orgId, param('id').slice(0, 64));

const onProfile =
  <T>(request: Authenticated, change: (profile: Profile) => Promise<Change<T> | Refusal>) =>
  async (): Promise<Change<T> | Refusal> => {
    const profile = await namedProfile(request);
    return profile ? change(profile) : notFound('provisioning profile');
  };

const fileName = ({ param }: Request): string =>
  validate(object({ fileName: venueId }), { fileName: param('fileName') }).fileName;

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
  changeRoute(`POST ${PROFILES}`, {
    access: 'own',
    body: (venues) => object({ name, venue: defaults(venues) }),
    docs: openapi({
      operationId: 'createProfile',
      summary: 'Create a profile',
      body: ['ProfileRequest'],
      responses: { 201: ['Profile', 'Created.'] },
    }),
    parse({ caller: { orgId }, context, body }): ChangeRequest<Profile> {
      const asks = body();
      const id = `prof_${context.random(12)}`;
      const profile = { id, orgId, version: 0, name: asks.name, venue: asks.venue ?? {}, files: [] };
      return { asks, change: async () => saveProfile(profile), answer: (made) => json(201, profileView(made)) };
    },
  }),

  route(`GET ${PROFILES}`, {
    access: 'own',
    docs: openapi({
      operationId: 'listProfiles',
      summary: 'List profiles',
      responses: { 200: ['Profile[]', 'All of them.'] },
    }),
    handle: async ({ caller, context }) => json(200, (await listProfiles(context, caller.orgId)).map(profileView)),
  }),

  route(`GET ${PROFILES}/{id}`, {
    access: 'own',
    docs: openapi({
      operationId: 'getProfile',
      summary: 'Read a profile',
      responses: { 200: ['Profile', 'The profile.'] },
    }),
    async handle(request) {
      const profile = await namedProfile(request);
      return profile ? json(200, profileView(profile)) : notFound('provisioning profile');
    },
  }),

  changeRoute(`PUT ${PROFILES}/{id}`, {
    access: 'own',
    body: (venues) => object({ name: optional(name), venue: defaults(venues) }),
    docs: openapi({ operationId: 'updateProfile', summary: 'Update a profile', body: ['ProfileUpdateRequest'] }),
    parse(request) {
      const asks = request.body();
      const update = async (old: Profile) =>
        saveProfile({ ...old, name: asks.name ?? old.name, venue: { ...old.venue, ...stated(asks.venue ?? {}) } });
      return { asks, change: onProfile(request, update) };
    },
  }),

  changeRoute(`DELETE ${PROFILES}/{id}`, {
    access: 'own',
    docs: openapi({ operationId: 'deleteProfile', summary: 'Delete a profile that no account uses' }),
    parse: (request) => ({ change: onProfile(request, (profile) => deleteProfile(request.context, profile)) }),
  }),

  changeRoute(`PUT ${PROFILES}/{id}/{fileName}`, {
    access: 'own',
    body: SymbolsFile,
    docs: openapi({
      operationId: 'uploadProfileFile',
      summary: 'Store a file in a profile',
      description: 'Files are not encrypted. Only `symbols.json` has an effect, and only it must fit the JSON schema.',
      body: ['SymbolsFile', "By your name for each symbol: the venue's, and its sizes."],
      upload: true,
    }),
    async parse(request) {
      const [file, content] = [fileName(request), await uploaded(request.event)];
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
    },
  }),

  route(`GET ${PROFILES}/{id}/{fileName}`, {
    access: 'own',
    docs: openapi({
      operationId: 'getProfileFile',
      summary: 'Read a file of a profile',
      responses: { 200: ['ProfileFile', 'The file.'] },
    }),
    async handle(request) {
      const [profile, file] = [await namedProfile(request), fileName(request)];
      const content = profile && (await readFile(request.context, profile, file));
      return content ? json(200, { name: file, base64: Buffer.from(content).toString('base64') }) : notFound('file');
    },
  }),
];
