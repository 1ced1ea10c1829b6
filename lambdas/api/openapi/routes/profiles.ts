import * as z from 'zod';
import { MAX_FILE_BYTES } from '../../../accounts/provisioning/profiles.ts';
import { ADAPTERS } from '../../../venues/adapters.ts';
import { newProfileBody, PROFILES, profileUpdateBody, SymbolsFile } from '../../provisioning/profiles.ts';
import { created, DONE, named, ok, type Section } from '../description.ts';
import { Profile, ProfileFile } from '../schemas/account.ts';

const file = z.file().min(1).max(MAX_FILE_BYTES);

export const PROVISIONING_PROFILES: Section = {
  name: 'Profiles',
  description: "What several accounts share: a venue's address, its tuning, and rules for its symbols.",
  routes: {
    [`POST ${PROFILES}`]: {
      operationId: 'createProfile',
      summary: 'Create a profile',
      body: named('ProfileRequest', newProfileBody({ adapters: ADAPTERS })),
      answers: created(Profile),
    },
    [`GET ${PROFILES}`]: {
      operationId: 'listProfiles',
      summary: 'List profiles',
      answers: ok(z.array(Profile), 'All of them.'),
    },
    [`GET ${PROFILES}/{id}`]: {
      operationId: 'getProfile',
      summary: 'Read a profile',
      answers: ok(Profile, 'The profile.'),
    },
    [`PUT ${PROFILES}/{id}`]: {
      operationId: 'updateProfile',
      summary: 'Update a profile',
      body: named('ProfileUpdateRequest', profileUpdateBody({ adapters: ADAPTERS })),
      answers: DONE,
    },
    [`DELETE ${PROFILES}/{id}`]: {
      operationId: 'deleteProfile',
      summary: 'Delete a profile that no account uses',
      answers: DONE,
    },
    [`PUT ${PROFILES}/{id}/{fileName}`]: {
      operationId: 'uploadProfileFile',
      summary: 'Store a file in a profile',
      description: 'Files are not encrypted. Only `symbols.json` has an effect, and only it must fit the JSON schema.',
      upload: {
        'application/json': named(
          'SymbolsFile',
          SymbolsFile,
          "By your name for each symbol: the venue's, and its sizes.",
        ),
        'application/octet-stream': file,
        'multipart/form-data': z.object({ file }),
      },
      answers: DONE,
    },
    [`GET ${PROFILES}/{id}/{fileName}`]: {
      operationId: 'getProfileFile',
      summary: 'Read a file of a profile',
      answers: ok(ProfileFile, 'The file.'),
    },
  },
};
