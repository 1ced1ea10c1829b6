import { App, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { OrderonceStack } from '../lib/stack/orderonce-stack.ts';

const app = new App();
new OrderonceStack(app, app.node.tryGetContext('stackName') ?? 'Orderonce');
Validations.of(app).addPlugins(new AwsSolutionsChecks(app, { verbose: true }));
