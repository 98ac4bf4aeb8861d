"""Shared docstring text for resampled fits, searches and their results."""

FRAGMENTS = {
    "object": """
        object : Workflow or ModelSpec
            A workflow, or a model that is followed by a preprocessor.
    """,
    "inputs": """
        {tuning.object}
        *arguments : preprocessor and ResampleSet
            `resamples` after a workflow, or `preprocessor` and `resamples` after a model.
        {tuning.preprocessor}
        resamples : ResampleSet, optional
            The resamples, as from `vfold_cv`. They are required, by position or by keyword.
    """,
    "preprocessor": """
        preprocessor : str, Recipe or Variables, optional
            The formula, recipe or `workflow_variables` for a model.
    """,
    "param_info": """
        param_info : ParameterSet, optional
            The ranges of the parameters, from `extract_parameter_set_dials`. The default is each parameter's
            own range. Ranges that depend on the predictors are filled in unless the recipe is tuned.
    """,
    "grid": """
        {tuning.param_info}
        grid : int, DataFrame or dict, default {default}
            The size of a space-filling grid, or the candidates, with a column for each tuning id.
    """,
    "metrics": """
        metrics : MetricSet or Metric, optional
            The metrics. The default depends on the mode: rmse and rsq for regression; accuracy, roc_auc
            and brier_class for classification; and brier_survival for censored regression.
    """,
    "control": """
        control : Control, optional
            The options, from `control_grid`.
    """,
    "iter": """
        iter : int, default {default}
            The maximum number of iterations, each of which scores one new candidate.
    """,
    "initial": """
        initial : int or TuneResults, default {default}
            The size of a space-filling grid to start from, or earlier results on the same resamples. Without
            `metrics`, the metrics of those results are used.
    """,
    "result_columns": """
        A frame with the columns `splits`, `id`, `.metrics` and `.notes`, and with `.predictions` and
        `.extracts` if the control saves them.
    """,
    "returns_results": """
        Returns
        -------
        TuneResults
            {tuning.result_columns}
            It has a row for each resample.
    """,
    "returns_iterations": """
        Returns
        -------
        TuneResults
            {tuning.result_columns}
            It has a row for each resample and `.iter`, which is 0 for the initial grid.
    """,
    "race_sections": """
        Parameters
        ----------
        {tuning.inputs}
        {tuning.grid}
        {tuning.metrics}
        {survival.eval_time}
        control : Control, optional
            The options, from `control_race`. There must be more resamples than its `burn_in`.

        Returns
        -------
        TuneResults
            {tuning.result_columns}
            It has a row for each resample, and `.order` is the order in which they ran.
    """,
    "verbose": """
        verbose : bool, default {default}
            Whether to print a line for each finished task.
    """,
    "allow_par": """
        allow_par : bool, default {default}
            Whether the job may run on workers. See `set_workers`.
    """,
    "saving": """
        extract : callable, optional
            A function of each fitted workflow, whose values `collect_extracts` returns.
        save_pred : bool, default {default}
            Whether to keep the assessment predictions, for `collect_predictions`.
    """,
    "pkgs": """
        pkgs : sequence of str, optional
            Modules that each worker imports, such as one that registers an engine.
        save_workflow : bool, default {default}
            Whether to keep the workflow in the results, for `fit_best` and `as_workflow_set`.
    """,
    "event_level": """
        event_level : {"first", "second"}, optional
            The class that the metrics treat as the event. The default is the first level, or True or 1.
    """,
    "parallel_over": """
        parallel_over : {"resamples", "everything"} or None, default {default}
            How work is divided among workers. "resamples" makes one task of each resample. "everything" also
            divides the candidates, into about four tasks for each worker. None divides them only where there
            are fewer resamples than workers.
    """,
    "use_importance_weights": """
        use_importance_weights : bool, default {default}
            Whether the metrics use the workflow's importance weights. They always use frequency weights.
    """,
    "scale": """
        scale : {"transformed", "original"}, default {default}
            The scale of the metrics and saved predictions if the preprocessor transforms the outcome.
            "original" inverts the transformation.
    """,
    "checkpoint": """
        checkpoint : path, optional
            A directory that stores each successful task, so that a rerun of the same job resumes. If a step
            or the model is random, call `set_seed` directly before the search. The files are pickles, so use
            only a directory of your own.
    """,
    "verbose_iter": """
        verbose_iter : bool, default {default}
            Whether to print the result of each iteration.
    """,
    "time_limit": """
        time_limit : float, optional
            The number of minutes after which no iteration starts.
    """,
    "trade_off": """
        trade_off : float or callable, default {default}
            The margin, in the metric's units, by which a candidate must beat the best result. Larger values
            explore more. A function gets the iteration number; see `expo_decay`.
        eps : float, default {default}
            The lower bound of the predicted standard deviation, which prevents division by zero.
    """,
    "returns_acquisition": """
        Returns
        -------
        Acquisition
            The `objective` for `tune_bayes`. `predict(x, new_data, maximize, iter, best)` scores a frame with
            the columns `.mean` and `.sd`.
    """,
    "results": """
        x : TuneResults
            The results of resampling or tuning.
    """,
    "results_or_set": """
        x : TuneResults or WorkflowSet
            The results of resampling or tuning, or a workflow set after `workflow_map`.
    """,
    "metric": """
        metric : str or Metric, optional
            The metric to rank by. The default is the first, with a warning if there are several.
    """,
    "order": """
        *order : expressions
            The sort keys from simple to complex, such as `_.degree` or `desc(_.penalty)`. By default each
            parameter is sorted in its own direction of complexity.
    """,
    "returns_candidate": """
        Returns
        -------
        DataFrame
            One row with a column for each tuning parameter, and `.config`. Pass it to `finalize_workflow`.
    """,
    "all_configs": """
        all_configs : bool, default False
            For `TuneResults` of a race, whether to include the eliminated candidates.
    """,
    "returns_set": """
        Returns
        -------
        WorkflowSet
            A frame with a row for each workflow, and the columns `wflow_id`, `info`, `option` and `result`.
    """,
    "script_parameters": """
        Parameters
        ----------
        formula : str
            The outcome and the predictors, such as "mpg ~ .".
        data : DataFrame
            The data, whose column types determine the steps and the mode.
        prefix : str, default {default}
            The start of the script's variable names.
        verbose : bool, default {default}
            Whether to explain each step in a comment.
        tune : bool, default {default}
            Whether to mark arguments with `tune()` and add a grid search.
        data_name : str, default {default}
            The name of the frame in the script.
    """,
}
