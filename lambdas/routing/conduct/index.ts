import type { Instruction } from '../../operations/instruction.ts';
import type { Operation } from '../../operations/operation.ts';
import { amend } from './amend.ts';
import { cancel } from './cancel.ts';
import { close } from './close.ts';
import type { Conduct } from './conduct.ts';
import { place } from './place.ts';

const CONDUCTS = { place, cancel, amend, close } satisfies Record<Instruction['kind'], unknown>;

export const conductOf = ({ instruction }: Operation): Conduct<Instruction> => CONDUCTS[instruction.kind];
