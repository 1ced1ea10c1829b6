import { CfnCondition, CfnParameter, Fn } from 'aws-cdk-lib';
import { type ITable, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { Construct } from 'constructs';
import type { StackParameters } from './outputs.ts';

/** It is never used, but template checkers want an ARN's form. */
const NO_STREAM = 'arn:aws:dynamodb:::none';

/**
 * The stack's own table, or the one that `orderonce recover` has pointed it at. These are CloudFormation parameters
 * because a deploy keeps those. A setting that a later deploy left out would bring the old table back.
 */
export function tableInUse(scope: Construct, own: Table): { table: ITable; recoveryId: string } {
  const parameter = (name: keyof StackParameters, unset = ''): string =>
    new CfnParameter(scope, name, { default: unset, description: 'Set by "orderonce recover". Leave it as it is.' })
      .valueAsString;
  const restoredName = parameter('RestoredTable');
  const { logicalId } = new CfnCondition(scope, 'UsesOwnTable', { expression: Fn.conditionEquals(restoredName, '') });

  const table = Table.fromTableAttributes(scope, 'TableInUse', {
    tableName: Fn.conditionIf(logicalId, own.tableName, restoredName).toString(),
    tableStreamArn: Fn.conditionIf(logicalId, own.tableStreamArn, parameter('RestoredStream', NO_STREAM)).toString(),
  });
  return { table, recoveryId: parameter('RecoveryId') };
}
