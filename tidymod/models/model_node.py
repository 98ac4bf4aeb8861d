"""The plan node that fits a model. It handles missing values and class levels for every engine."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from tidymod.core.errors import DataError, FormulaError, UsageError, format_count, format_list, warn
from tidymod.core.frozen import make_hash_key
from tidymod.data.table import Table
from tidymod.formulas.design import Design, combine_invalid_masks, count_infinite
from tidymod.models.engine import Engine, TrainedModel, suggest_engines
from tidymod.models.leakage import check_outcome_leakage
from tidymod.models.omission import Omission, format_omission
from tidymod.models.spec import ModelSpec
from tidymod.plan.fitted_pipeline import FittedStage
from tidymod.plan.nodes import EstimatorNode, NonFiniteError
from tidymod.targets.outcomes import Outcome
from tidymod.targets.predictions import scatter_predictions
from tidymod.targets.requests import PredictionRequest, Predictions, make_request, recode_predictions

_SPECIAL_TERM_DESCRIPTIONS = {
    "offset": "an offset()",
    "strata": "strata()",
    "second": "a second part, after `|`",
    "groups": "a random effect, as in (1 | group)",
    "smooths": "a smooth s() of gen_additive_mod()",
    "clusters": "id_var()",
}


class ModelNode(EstimatorNode):
    spec: ModelSpec
    engine: Engine
    # In a shared fit, each member's value of `engine.serves`, or its dict of the engine's shared arguments.
    submodel_values: tuple[Any, ...] = ()
    has_model_formula: bool = False  # whether the formula is the model's own, not a workflow's preprocessor

    @property
    def uses_rng(self) -> bool:
        return self.engine.uses_rng

    @property
    def missing_policy(self) -> str:
        """The policy for training rows with a missing predictor: "omit", "error" or "handles"."""
        return "omit" if self.has_model_formula and self.engine.formula_omits_missing else self.engine.missing

    def format_label(self) -> str:
        formatted_arguments = [
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in self.spec.arguments.items()
            if isinstance(value, int | float | str)
        ]
        return f"{self.spec.model}({', '.join([self.spec.engine, *formatted_arguments])})"

    def describe_location(self) -> str:
        return f"{self.spec.model}() with the {self.spec.engine} engine"

    def get_shared_fit_key(self) -> Hashable | None:
        has_submodels = self._shared_names or (
            self.engine.serves in self.spec.args and self.engine.supports_submodels(self.spec.arguments)
        )
        return (self.engine, self._drop_submodel_arguments(), self.missing_policy) if has_submodels else None

    @property
    def _shared_names(self) -> tuple[str, ...]:
        return self.engine.get_shared_arguments(self.spec.arguments)

    def _drop_submodel_arguments(self) -> ModelSpec:
        names = self._shared_names or (self.engine.serves,)
        return self.spec.replace(
            args={name: value for name, value in self.spec.args.items() if name not in names}
        )

    def _get_submodel_value(self) -> Any:
        if names := self._shared_names:
            return {name: value for name, value in self.spec.args.items() if name in names}
        return self.spec.args[self.engine.serves or ""]

    def merge_for_shared_fit(self, members: Sequence[Self]) -> Self:
        values = tuple(member._get_submodel_value() for member in members)
        return self.replace(spec=self._drop_submodel_arguments(), submodel_values=values)

    def check_stages(self, stages: Sequence[FittedStage]) -> None:
        check_outcome_leakage(stages)

    def select_training_rows(self, full_design: Design) -> tuple[Design, Outcome, Omission]:
        """Return the rows to pass to the engine, their outcome, and the counts of omitted rows."""
        key = ("training", self.missing_policy, self.spec.mode, make_hash_key(self.spec.mode_args))
        if key not in full_design.cache:
            full_design.cache[key] = self._filter_training_rows(full_design)
        return full_design.cache[key]

    def fit_table(self, table: Table) -> TrainedModel:
        assert isinstance(table, Design)
        self._check_formula(table)
        design, outcome, omission = self.select_training_rows(table)
        engine, arguments = self.engine, self.spec.arguments
        if engine.max_classes is not None and design.n_classes > engine.max_classes:
            class_names = format_list(outcome.levels[code] for code in outcome.observed_codes)
            raise DataError(
                f"The outcome {outcome.name!r} has {design.n_classes} classes ({class_names}), but this "
                f"model takes {engine.max_classes}. Use multinom_reg(), or another multiclass model."
            )
        if self.submodel_values:
            fit_submodels = engine.fit_shared if self._shared_names else engine.fit_many
            state = fit_submodels(design, self.submodel_values, **arguments)
        else:
            state = engine.fit(design, **arguments)
        if omission.row_count:
            warn(
                f"{format_omission(*omission)} Impute the values, as with step_impute_median() or "
                "step_unknown(), or drop the rows explicitly with step_naomit() or drop_na()."
            )
        return TrainedModel(
            state, arguments, design.layout, outcome, design if engine.keeps_training_data else None
        )

    def _takes_binomial_counts(self) -> bool:
        return (
            "trials" in self.engine.specials
            and self.spec.mode_definition.outcome_type.has_scale
            and getattr(self.spec.arguments.get("family"), "kind", None) == "binomial"
        )

    def _check_formula(self, design: Design) -> None:
        """Raise if the engine cannot use a formula component, the case weights or the column count."""
        for special, description in _SPECIAL_TERM_DESCRIPTIONS.items():
            value = getattr(design, special)
            is_used = bool(value) if isinstance(value, tuple) else value is not None
            if is_used and special not in self.engine.specials:
                hint = suggest_engines(self.spec.model, lambda other: special in other.specials)  # noqa: B023
                raise FormulaError(f"The formula has {description}, which this engine cannot use. {hint}")
        if design.trials is not None and not self._takes_binomial_counts():
            raise FormulaError(
                f"A model takes one outcome, but `{design.layout.response}` has several. Fit one model to "
                "each. For counts of successes and failures, use glm(formula, binomial, data), or a "
                "regression with the glm or mgcv engine and family=binomial."
            )
        if design.case_weights is not None and not self.engine.case_weights:
            hint = suggest_engines(self.spec.model, lambda other: other.case_weights)
            raise UsageError(f"There is a column of case weights, which this engine cannot use. {hint}")
        if (max_columns := self.engine.max_columns) and design.column_count > max_columns:
            raise DataError(
                f"There are {design.column_count:,} predictor columns, and this engine takes at most "
                f"{max_columns:,}, because its memory use is quadratic in the column count. Reduce them, "
                "as with step_other() or step_pca(), or use glmnet."
            )
        if not design.column_count and self.engine.needs_predictors:
            raise DataError("There are no predictors. For a baseline, use null_model().")

    def _filter_training_rows(self, full_design: Design) -> tuple[Design, Outcome, Omission]:
        layout = full_design.layout
        outcome = self.spec.mode_definition.outcome_type.from_response(layout.outcomes, layout.response)
        invalid_masks = full_design.find_invalid_rows(self.missing_policy == "handles")
        if invalid_masks or any(
            column.kind == "double" and not np.isfinite(column.values.sum())
            for column in full_design.outcomes
        ):
            full_design.check_finite()
        if invalid_masks and self.missing_policy == "error":
            raise NonFiniteError(
                f"This engine cannot use missing values, which {format_list(invalid_masks)} have. Impute "
                "them, as with step_impute_median() or step_unknown(), or drop the rows with step_naomit()."
            )
        invalid_masks |= outcome.find_missing_rows(full_design.outcome_columns)
        invalid_masks |= {group.name: group.codes < 0 for group in full_design.groups}
        if full_design.clusters is not None:
            invalid_masks["id_var()"] = full_design.clusters < 0
        is_invalid = (
            combine_invalid_masks(invalid_masks) if invalid_masks else np.zeros(len(full_design), bool)
        )
        if is_invalid.all():
            empty_columns = [name for name, mask in invalid_masks.items() if mask.all()]
            column_text = format_list(
                empty_columns or [name for name, mask in invalid_masks.items() if mask.any()]
            )
            if empty_columns:
                column_text += ", in every row. Leave out an empty column, as with step_zv()"
            raise NonFiniteError(
                f"None of the {format_count(len(full_design), 'training row')} is complete: values are "
                f"missing in {column_text}."
                if len(full_design)
                else "There are no training rows."
            )
        omission = Omission()
        if is_invalid.any():
            design = full_design.take(np.flatnonzero(~is_invalid))
            omission = Omission.from_masks(full_design, invalid_masks)
        else:
            design = full_design.copy_without("cache")
        if design.trials is not None:
            design.case_weights = design.row_weights * design.trials
        if design.case_weights is not None and not design.case_weights.any():
            raise DataError("Every case weight is zero.")
        outcome = outcome.learn_from_all_rows(full_design.outcome_columns, full_design.case_weights)
        outcome = outcome.replace(**self.spec.mode_args).learn(design.outcome_columns)
        design.y = outcome.encode_for_engine(design.outcome_columns)
        design.n_classes = len(outcome.observed_codes)
        return design, outcome, omission

    def predict_submodels(
        self,
        state: TrainedModel,
        members: Sequence[Self],
        table: Table,
        requests: Sequence[PredictionRequest],
    ) -> list[Predictions]:
        assert isinstance(table, Design)
        values = [member._get_submodel_value() for member in members] if self.submodel_values else None
        return self.predict(state, table, requests, values)

    def predict(
        self,
        model: TrainedModel,
        design: Design,
        requests: Sequence[PredictionRequest],
        values: Sequence[Any] | None = None,
    ) -> list[Predictions]:
        """Return the predictions for each of the submodel `values`, or only the model's if that is None."""
        engine, row_count, valid_rows = self.engine, len(design), None
        if invalid_masks := design.find_invalid_rows(engine.missing == "handles"):
            _warn_of_infinite(design, invalid_masks)
            valid_rows = np.flatnonzero(~combine_invalid_masks(invalid_masks))
            design = design.take(valid_rows)
        elif not row_count:
            valid_rows = np.arange(0)
        if not len(design):
            design = _make_placeholder_row(design)
        if self.submodel_values and self._shared_names:
            states = (engine.extract_submodel(model.state, candidate, design) for candidate in values or ())
            results = [self._predict_valid_rows(state, design, requests, None)[0] for state in states]
        else:
            results = self._predict_valid_rows(model.state, design, requests, values)
        outcome = model.outcome
        if len(outcome.observed_codes) != len(outcome.levels):
            results = [
                recode_predictions(result, outcome.observed_codes, len(outcome.levels)) for result in results
            ]
        if valid_rows is None:
            return results
        return [
            {request: scatter_predictions(item, valid_rows, row_count) for request, item in result.items()}
            for result in results
        ]

    def _predict_valid_rows(
        self, state: Any, design: Design, requests: Sequence[PredictionRequest], values: Sequence[Any] | None
    ) -> list[Predictions]:
        engine_outputs: dict[PredictionRequest, Sequence[Any]] = {}
        results: list[Predictions] = [{} for _ in values or [None]]
        for request in requests:
            prediction_type, source = request.prediction_type, request
            if prediction_type.derived_from and not hasattr(self.engine, f"predict_{request.type}"):
                source = make_request(prediction_type.derived_from)
            if source not in engine_outputs:
                engine_outputs[source] = self._call_engine(state, design, source, values)
            for result, output in zip(results, engine_outputs[source], strict=True):
                output = output if source is request else prediction_type.derive(output)
                result[request] = prediction_type.apply_options(output, request.options)
        return results

    def _call_engine(
        self, state: Any, design: Design, request: PredictionRequest, values: Sequence[Any] | None
    ) -> Sequence[Any]:
        option_names = self.engine.get_prediction_options(request.type)
        options = {name: value for name, value in request.options.items() if name in option_names}
        if values is not None:
            return self.engine.predict_many(state, design, request.type, values, **options)
        return [getattr(self.engine, f"predict_{request.type}")(state, design, **options)]


def _warn_of_infinite(design: Design, column_names: Iterable[str]) -> None:
    for name in column_names:
        if name in design and (count := count_infinite(design[name])):
            warn(
                f"Column {name!r} is infinite in {format_count(count, 'row')}, whose predictions are missing."
            )


def _make_placeholder_row(design: Design) -> Design:
    """Return a design with one row of zeros, so that empty input still yields the output columns."""
    row = Design(
        {name: column.holding(np.zeros(1, column.values.dtype)) for name, column in design.columns.items()},
        np.arange(1),
    )
    row.layout, row.intercept = design.layout, design.intercept
    row.offset = None if design.offset is None else np.zeros(1)
    row.strata = None if design.strata is None else np.zeros(1, dtype=np.int32)
    row.second = None if design.second is None else _make_placeholder_row(design.second)
    row.smooths = tuple(map(_make_placeholder_row, design.smooths))
    row.groups = tuple(
        group._replace(codes=np.full(1, -1), effects=_make_placeholder_row(group.effects))
        for group in design.groups
    )
    return row
