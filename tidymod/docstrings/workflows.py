"""Shared docstring text for workflows and tailors."""

FRAGMENTS = {
    "x": """
        x : Workflow
            The workflow.
    """,
    "returns_workflow": """
        Returns
        -------
        Workflow
            A new, unfitted workflow.
    """,
    "variables": """
        outcomes : selection, optional
            The outcome, as a name, `_.name` or a selector.
        predictors : selection, optional
            The predictors. Outcomes are left out, so `everything()` selects all other columns.
        variables : Variables, optional
            The result of `workflow_variables`, instead of `outcomes` and `predictors`.
    """,
    "model": """
        spec : ModelSpec or estimator
            A model specification, or a scikit-learn estimator.
        formula : str, optional
            A formula for the model itself, applied after the preprocessor, as for random effects or
            `strata()`.
    """,
    "tailor": """
        x : Tailor
            An unfitted tailor.
    """,
    "returns_tailor": """
        Returns
        -------
        Tailor
            A new tailor that ends with this adjustment.
    """,
    "times": """
        times : int, default {default}
            The number of bootstrap fits that "isotonic_boot" averages.
    """,
    "parameters": """
        parameters : DataFrame, Series or dict
            The values by tuning id, such as the one-row frame of `select_best`. A marker without a value
            stays, and names that start with a dot are ignored.
    """,
    "extraction_source": """
        x : Workflow, TuneResults or WorkflowSet
            A workflow, the result of `last_fit`, results that were run with `save_workflow=True`, or a
            workflow set. Saved workflows and those of a set are unfitted.
        *args : str
            For a workflow set, the `id` of the workflow.
    """,
    "without_preprocessor": """
        x : Workflow
            A workflow without a preprocessor.
    """,
}
