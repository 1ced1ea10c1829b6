ignore_checks:
  # CDK makes each function depend on its role as well as on the role's policy. The first is redundant, and harmless.
  - W3005
# cfn-lint 1.47 is older than Lambda's Node 26 runtime.
override_spec: .ci/cfn-lint-spec.json
