"""Compiles pipelines into a prefix tree and executes it, without reference to any specific step or model.

Read the modules in this order:

- `nodes`: a pipeline is a source, transformers, an estimator and a postprocessor.
- `shared_prefixes` and `compiler`: several pipelines become one tree, the `Plan`.
- `execution_state` and `executor`: the plan is fitted to the training partition and applied to the others.
- `fitted_pipeline`: the fitted stages of one pipeline, which apply to new data.

`history` supports nodes that read earlier rows, and `non_finite` finds the node that first produced Inf.
"""
