import { contract } from './contract.ts';

contract('workflow');
