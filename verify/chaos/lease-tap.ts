import type { Ask, Question } from '../exchange.ts';

export type InstanceName = 'api' | 'workers';

const isLeaseWrite = ({ headers, body }: Question): boolean =>
  Boolean(headers?.['x-amz-target']?.endsWith('.PutItem') && body?.includes('"sk":{"S":"WATCHER"}'));

/** Tells from the links to DynamoDB which instance runs the watcher, so that a fault can be aimed at the watcher. */
export class LeaseTap {
  /** The instance that last took or renewed the lease. */
  holder: InstanceName | undefined;
  /** This instance's writes of the lease are lost, so the lease passes to the other instance. */
  barred: InstanceName | undefined;

  tap(name: InstanceName, upstream: Ask): Ask {
    return async (question) => {
      if (!isLeaseWrite(question)) return upstream(question);
      if (this.barred === name) return undefined;
      const answer = await upstream(question);
      if (answer?.status === 200) this.holder = name;
      return answer;
    };
  }
}
