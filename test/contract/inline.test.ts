import { contract } from './contract.ts';

contract('inline');
