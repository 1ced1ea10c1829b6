import type { Instruction } from '../../../domain/instruction.ts';
import type { Operation } from '../../../domain/operation.ts';
import { amend } from './amend.ts';
import { cancel } from './cancel.ts';
import { close } from './close.ts';
import type { InstructionHandler } from './handler.ts';
import { place } from './place.ts';

const HANDLERS = { place, cancel, amend, close } satisfies Record<Instruction['kind'], unknown>;

export const handlerOf = ({ instruction }: Operation): InstructionHandler<Instruction> => HANDLERS[instruction.kind];
