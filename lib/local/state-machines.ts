import { StateMachine } from 'aws-local-stepfunctions';
import type { Invoke } from './local-function.ts';
import type { Template } from './template.ts';

export interface Execution {
  name: string;
  input: string;
  status: 'RUNNING' | 'SUCCEEDED' | 'FAILED';
  abort(): void;
}

type Handlers = NonNullable<NonNullable<Parameters<StateMachine['run']>[1]>['overrides']>['taskResourceLocalHandlers'];

/** Stands in for Step Functions, on the synthesized definitions. Executions end with the process; the sweep restarts them. */
export class StateMachines {
  readonly executions = new Map<string, Execution>();
  readonly #machines = new Map<string, { machine: StateMachine; handlers: Handlers }>();

  constructor(template: Template, invoke: Invoke) {
    for (const { id, properties } of template.resources<{ DefinitionString: string }>(
      'AWS::StepFunctions::StateMachine',
    )) {
      const definition = JSON.parse(properties.DefinitionString);
      const tasks = Object.entries<{ Resource?: string }>(definition.States).flatMap(([name, { Resource }]) =>
        Resource ? [[name, (input: unknown) => invoke(Resource, input)]] : [],
      );
      const machine = new StateMachine(definition, { validationOptions: { checkArn: false } });
      this.#machines.set(id, { machine, handlers: Object.fromEntries(tasks) });
    }
  }

  /** As on AWS: repeating a running execution's name and input succeeds, and any other reuse of a name does not. */
  start(stateMachineArn: string, name: string, input: string): 'started' | 'exists' {
    const existing = this.executions.get(name);
    if (existing) return existing.status === 'RUNNING' && existing.input === input ? 'started' : 'exists';
    const target = this.#machines.get(stateMachineArn);
    if (!target) throw new Error(`There is no state machine ${stateMachineArn}`);

    const { abort, result } = target.machine.run(JSON.parse(input), {
      overrides: { taskResourceLocalHandlers: target.handlers },
    });
    const execution: Execution = { name, input, status: 'RUNNING', abort };
    this.executions.set(name, execution);
    result.then(
      () => Object.assign(execution, { status: 'SUCCEEDED' }),
      () => Object.assign(execution, { status: 'FAILED' }),
    );
    return 'started';
  }

  stop(): void {
    for (const execution of this.executions.values()) if (execution.status === 'RUNNING') execution.abort();
  }
}
