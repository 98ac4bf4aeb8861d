"""Docstring fragments of the `cal_estimate_*` and `cal_validate_*` functions."""

FRAGMENTS = {
    "data": """
        data : DataFrame or TuneResults
            Predictions of rows that the model was not fitted on, or results with `save_pred=True`.
        truth : column, optional
            The outcomes. Results supply it.
    """,
    "estimate": """
        estimate : selection, optional
            The predictions. The default is `.pred`, or each class's `.pred_` column. With two classes, one
            column is enough.
    """,
    "groups": """
        parameters : DataFrame or dict, optional
            For results, the candidates to keep. Each candidate gets its own calibration.
        _by : selection, optional
            Columns whose groups each get their own calibration, as do the groups of a grouped frame.
    """,
    "smooth": """
        smooth : bool, default {default}
            Whether to use a spline. With fewer than 10 distinct predictions the fit is linear.
    """,
    "times": """
        times : int, default {default}
            The number of bootstrap samples.
    """,
    "beta_form": """
        shape_params : {1, 2}, default {default}
            With 1, both logarithms share a coefficient, which gives a logistic regression on the log-odds.
        location_params : {0, 1}, default {default}
            With 0, a probability of 0.5 is not changed.
    """,
    "returns_model": """
        Returns
        -------
        CalibrationModel
            The fitted calibration, for `cal_apply` and `save_model`.
    """,
    "validation": """
        data : ResampleSet or TuneResults
            Resamples of a frame of predictions, or the results of one candidate with `save_pred=True`.
        truth : column, optional
            The outcomes. Results supply it.
        estimate : selection, optional
            The predictions. The default is `.pred`, or each class's `.pred_` column.
        metrics : MetricSet or Metric, optional
            The default is `brier_class` for classes and `rmse` for numbers. Class metrics score the most
            probable class.
        save_pred : bool, default False
            Whether to keep the calibrated predictions, for `collect_predictions`.
    """,
    "returns_validation": """
        Returns
        -------
        CalibrationResults
            The splits, with `.metrics` before calibration and `.metrics_cal` after it. `collect_metrics`
            summarizes both, and tells them apart in `.type`.
    """,
}
