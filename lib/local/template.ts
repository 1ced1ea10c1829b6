import { join } from 'node:path';
import { parameterNamed, type StackParameters } from '../stack/outputs.ts';
import { UserError } from '../user-error.ts';

/** Each caller declares the `Properties` that it reads. */
export interface Resource<Properties> {
  id: string;
  properties: Properties;
  /** The folder of a function's bundle. */
  assetPath: string;
}

export interface Assembly {
  directory: string;
  template: {
    Resources: Record<string, { Type: string; Properties?: unknown; Metadata?: Record<string, string> }>;
    Outputs: Record<string, { Value: unknown }>;
    Conditions: Record<string, unknown>;
  };
}

interface LocalValues {
  url: string;
  tableSuffix: string;
  parameters?: StackParameters;
}

/** Synthesizes the stack that `cdk deploy` ships, with loopback added to the hosts that accounts may use. */
export async function synthesize(outdir: string, settings: Record<string, string>): Promise<Assembly> {
  const [{ App }, { CONTEXT_SETTINGS, OrderonceStack }, { DEFAULT_ALLOWED_HOSTS }] = await Promise.all([
    import('aws-cdk-lib'),
    import('../stack/orderonce-stack.ts'),
    import('../stack/props.ts'),
  ]);
  const unknown = Object.keys(settings).find((name) => !Object.hasOwn(CONTEXT_SETTINGS, name));
  if (unknown)
    throw new UserError(`There is no setting "${unknown}". Use one of ${Object.keys(CONTEXT_SETTINGS).join(', ')}.`);

  const allowedHosts = `${settings.allowedHosts ?? DEFAULT_ALLOWED_HOSTS},127.0.0.1,localhost,[::1]`;
  const context = { ...settings, allowedHosts, 'aws:cdk:enable-asset-metadata': true };
  const app = new App({
    outdir,
    context,
    analyticsReporting: false,
    stackTraces: false,
    treeMetadata: false,
    autoSynth: false,
    // Validation is slower than synthesis, and `cdk synth` does it anyway.
    builtinCloudFormationValidation: false,
  });
  const stack = new OrderonceStack(app, 'Orderonce');
  return { directory: outdir, template: app.synth().getStackByName(stack.stackName).template };
}

/**
 * The template with its references resolved. A resource's name and ARN are both its logical id, except for the tables,
 * which may share a server with other stacks, and the API, whose address is real.
 */
export class Template {
  readonly #assembly: Assembly;
  readonly #values: LocalValues;

  constructor(assembly: Assembly, values: LocalValues) {
    this.#assembly = assembly;
    this.#values = values;
  }

  resources<Properties>(type: string): Resource<Properties>[] {
    return Object.entries(this.#assembly.template.Resources)
      .filter(([, resource]) => resource.Type === type)
      .map(([id, { Properties, Metadata }]) => ({
        id: this.#nameOf(id),
        properties: this.#resolve(Properties) as Properties,
        assetPath: join(this.#assembly.directory, Metadata?.['aws:asset:path'] ?? ''),
      }));
  }

  outputs(): Record<string, string> {
    const outputs = Object.entries(this.#assembly.template.Outputs);
    return Object.fromEntries(outputs.map(([name, { Value }]) => [name, String(this.#resolve(Value))]));
  }

  #nameOf(id: string): string {
    const { parameters, tableSuffix } = this.#values;
    const parameter = parameterNamed(id);
    if (parameter) return parameters?.[parameter] ?? '';
    return this.#assembly.template.Resources[id]?.Type === 'AWS::DynamoDB::Table' ? `${id}-${tableSuffix}` : id;
  }

  #resolve(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((element) => this.#resolve(element));
    if (typeof value !== 'object' || value === null) return value;
    if ('Ref' in value) return this.#nameOf(String(value.Ref));
    if ('Fn::GetAtt' in value) {
      const [id, attribute] = value['Fn::GetAtt'] as [string, string];
      return attribute === 'ApiEndpoint' ? this.#values.url : this.#nameOf(id);
    }
    if ('Fn::Join' in value) {
      const [separator, parts] = value['Fn::Join'] as [string, unknown[]];
      return parts.map((part) => this.#resolve(part)).join(separator);
    }
    if ('Fn::If' in value) {
      const [condition, ifTrue, ifFalse] = value['Fn::If'] as [string, unknown, unknown];
      return this.#resolve(this.#resolve(this.#assembly.template.Conditions[condition]) ? ifTrue : ifFalse);
    }
    if ('Fn::Equals' in value) return new Set(this.#resolve(value['Fn::Equals']) as unknown[]).size === 1;
    // Only the bucket that holds the bundles is named this way, and nothing here uses it.
    if ('Fn::Sub' in value) return value['Fn::Sub'];
    const intrinsic = Object.keys(value).find((key) => key.startsWith('Fn::'));
    if (intrinsic) throw new Error(`The local runner does not know ${intrinsic}`);
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, this.#resolve(member)]));
  }
}
