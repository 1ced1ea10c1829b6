import type { Ask } from '../exchange.ts';

/**
 * DynamoDB answers a write only once it is durable. DynamoDB Local answers a transaction while its COMMIT is still in a
 * queue, so a kill can take it back. Any later call waits in that same queue, and so proves the commit.
 */
export const durably =
  (database: Ask): Ask =>
  async (question) => {
    const answer = await database(question);
    const { 'x-amz-target': target = '', 'content-length': _length, ...headers } = question.headers ?? {};
    if (answer?.status !== 200 || !target.endsWith('TransactWriteItems')) return answer;
    const proof = await database({
      ...question,
      headers: { ...headers, 'x-amz-target': target.replace('TransactWriteItems', 'ListTables') },
      body: '{}',
    });
    return proof?.status === 200 ? answer : undefined;
  };
