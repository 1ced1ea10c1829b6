ignore_checks:
  # CDK makes each function depend on its role as well as on the role's policy. The first is redundant, and harmless.
  - W3005
