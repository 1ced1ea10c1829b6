export { namesOf, readSymbolRule } from '../accounts/symbol-rules.ts';
