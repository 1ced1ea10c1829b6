import type { Instruction } from '../../model/instruction.ts';
import type { Operation } from '../../model/operation.ts';
import { amend } from './amend.ts';
import { cancel } from './cancel.ts';
import { close } from './close.ts';
import type { Conduct } from './conduct.ts';
import { place } from './place.ts';

const CONDUCTS = { place, cancel, amend, close } satisfies Record<Instruction['kind'], unknown>;

export const conductOf = ({ instruction }: Operation): Conduct<Instruction> => CONDUCTS[instruction.kind];
