import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { convertToAttr, marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import type { Key } from '../table.ts';

export type Attributes = Record<string, AttributeValue>;

const OPTIONS = { removeUndefinedValues: true };

export const keyAttributes = ({ pk, sk }: Key): Attributes => ({ pk: { S: pk }, sk: { S: sk } });

export const keyOf = ({ pk, sk }: Attributes): Key => ({ pk: String(pk?.S), sk: String(sk?.S) });

export const toAttribute = (value: unknown): AttributeValue => convertToAttr(value, OPTIONS);

export const toAttributes = (key: Key, item: object): Attributes => marshall({ ...item, ...key }, OPTIONS);

export const fromAttributes = <T>({ pk: _pk, sk: _sk, ...rest }: Attributes): T => unmarshall(rest) as T;
