"""Write the files that every later release must load: python -m tests.stored.make [PATTERN ...]

It writes the models that have no file yet, in the current format. Never delete or rewrite a file to make its
test pass. Each model has a JSON file with its new data and its output at the time of saving. A file whose
name starts with "trusted-" loads only with trust=True. Some models can be fitted only by the first release.
"""

import json
import sys
import warnings
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import pandas as pd

import tidymod as tm
from tidymod.clustering.prcomp import PrincipalComponents
from tidymod.models.cluster_results import KMeansResult
from tidymod.recipes.recipe import Recipe
from tidymod.serialization.archive import FORMAT
from tidymod.uncertainty.applicability import ApplicabilityDomain
from tidymod.uncertainty.calibration_model import CalibrationModel
from tidymod.uncertainty.conformal import ConformalInference

STORED_DIRECTORY = Path(__file__).parent
NEW_ROW_COUNT = 6


def frame_to_json(frame, with_units=False):
    def encode_column(values):
        column_type = "text"
        if isinstance(values.dtype, pd.CategoricalDtype):
            column_type = {"categories": values.cat.categories.tolist(), "ordered": bool(values.cat.ordered)}
        elif values.dtype.kind == "M":
            column_type = {"zone": values.dt.tz and str(values.dt.tz)}
            if with_units:
                column_type["unit"] = values.dt.unit
            values = values.map(str, na_action="ignore")
        elif values.dtype.kind in "fiub":
            column_type = str(values.dtype)
        return {"type": column_type, "values": values.astype(object).where(values.notna(), None).tolist()}

    return {name: encode_column(values) for name, values in frame.items()}


def frame_from_json(columns):
    def decode_column(column_type, values):
        if isinstance(column_type, str):
            return pd.Series(values, dtype=object if column_type == "text" else column_type)
        if "categories" in column_type:
            return pd.Categorical(values, **column_type)
        times = pd.to_datetime(values, format="ISO8601", utc=column_type["zone"] is not None)
        times = times.as_unit(column_type.get("unit", times.unit))
        return times.tz_convert(column_type["zone"]) if column_type["zone"] else times

    return pd.DataFrame(
        {name: decode_column(encoded["type"], encoded["values"]) for name, encoded in columns.items()}
    )


def compute_output(model, new_data, types):
    """Return a recipe's baked columns for `new_data`, or a model's predictions of each of `types`."""
    tm.set_seed(1)
    if isinstance(model, Recipe):
        return tm.bake(model, new_data)
    if isinstance(model, ApplicabilityDomain):
        return tm.score(model, new_data)
    if isinstance(model, CalibrationModel):
        return tm.cal_apply(new_data, model)
    if isinstance(model, ConformalInference | PrincipalComponents):
        return tm.predict(model, new_data)
    if isinstance(model, KMeansResult):
        return tm.tidy(model)
    parts = []
    for prediction_type in types:
        options = {"eval_time": [1, 5]} if prediction_type in ("survival", "hazard") else {}
        predicted = tm.predict(model, new_data, prediction_type, **options)
        if predicted.dtypes.iloc[0].type is pd.DataFrame:  # one nested frame per row
            predicted = pd.DataFrame([cell.iloc[:, -1].to_numpy() for cell in predicted.iloc[:, 0]])
        parts.append(predicted.add_prefix(f"{prediction_type} ").reset_index(drop=True))
    return pd.concat(parts, axis=1)


def get_step_factories():
    """Return a recipe factory for the first case of each step."""
    from tests.recipes.parity import group_cases_by_step, load_step_data

    def prep_case(topic, case):
        train, new_data = load_step_data(case.data, topic)
        return tm.prep(case.make_recipe(train)), new_data, []

    case_indexes = {"step_depth": 1}  # its first case projects the rows on a thousand directions
    return {
        name: partial(prep_case, *cases[case_indexes.get(name, 0)])
        for name, cases in group_cases_by_step().items()
    }


def get_engine_factories():
    from tests.models import test_contract as contract

    def fit_case(case):
        model = contract.get_cached_fit(case)
        return (
            model,
            contract.NEW_DATA[["a", "b b", "kind", "group"]],
            model.node.engine.get_prediction_types(case[2]),
        )

    return {"-".join(case).replace(" ", "_"): partial(fit_case, case) for case in contract.ENGINE_CASES}


def get_workflow_factories():
    from tests.models.test_contract import DATA

    def fit_ames():
        data = tm.load_data("ames")
        ames_formula = (
            "Sale_Price ~ Neighborhood + Gr_Liv_Area + Year_Built + Bldg_Type + Latitude + Longitude"
        )
        steps = (
            tm.recipe(ames_formula, data)
            >> tm.step_log("Sale_Price", "Gr_Liv_Area", base=10)
            >> tm.step_other("Neighborhood", threshold=0.01)
            >> tm.step_dummy(tm.all_nominal_predictors())
            >> tm.step_interact("~ Gr_Liv_Area:starts_with('Bldg_Type_')")
            >> tm.step_ns("Latitude", "Longitude", deg_free=20)
        )
        new_data = data[list(steps.source.roles)].iloc[::400]
        return tm.fit(tm.workflow(steps, tm.linear_reg()), data), new_data, ["numeric", "pred_int"]

    def fit_formula():
        text = "log(time) ~ poly(a, 2) + ns(`b b`, df = 3) * kind + scale(y) + cut(count, 2) + offset(a)"
        return tm.fit(tm.workflow(text, tm.linear_reg()), DATA), DATA, ["numeric"]

    def fit_tailored():
        postprocessor = (
            tm.tailor() >> tm.adjust_probability_calibration("beta") >> tm.adjust_equivocal_zone(0.1)
        )
        workflow = tm.workflow("class ~ a + kind", tm.logistic_reg()) >> tm.add_tailor(postprocessor)
        return tm.fit(workflow, DATA), DATA, ["class", "prob"]

    def fit_stack():
        folds, candidates = tm.vfold_cv(DATA, v=3), tm.stacks()
        for name in ("a", "group"):
            workflow = tm.workflow(f"y ~ {name}", tm.linear_reg())
            results = tm.fit_resamples(workflow, folds, control=tm.control_stack_resamples())
            candidates = tm.add_candidates(candidates, results, name=name)
        return tm.fit_members(tm.blend_predictions(candidates, penalty=0.001, times=3)), DATA, ["numeric"]

    return {
        "workflow-ames": fit_ames,
        "workflow-formula": fit_formula,
        "workflow-tailored": fit_tailored,
        "workflow-stack": fit_stack,
        "workflow-stack_format2": fit_stack,  # format 2 changed how the members are stored
    }


def main(patterns):
    from tests.stored import calibration_models, codec_models, deployment_models, edge_case_models

    output_directory = STORED_DIRECTORY / f"format{FORMAT}"
    output_directory.mkdir(exist_ok=True)
    warnings.simplefilter("ignore", tm.TidymodWarning)
    models = (
        get_workflow_factories()
        | get_step_factories()
        | get_engine_factories()
        | edge_case_models.MODELS
        | codec_models.MODELS
        | calibration_models.MODELS
        | deployment_models.MODELS
    )
    for name, make_model in models.items():
        is_selected = any(fnmatchcase(name, pattern) for pattern in patterns)
        if not is_selected or any(STORED_DIRECTORY.glob(f"format*/{name}.tidymod")):
            continue
        path = output_directory / f"{name}.tidymod"
        tm.set_seed(1)
        model, new_data, types = make_model()
        encoded_data = frame_to_json(new_data.head(NEW_ROW_COUNT), with_units=True)
        expected = frame_to_json(compute_output(model, frame_from_json(encoded_data), types))
        record = json.dumps({"types": types, "new_data": encoded_data, "expected": expected})
        path.with_suffix(".json").write_text(record + "\n", encoding="utf-8")
        print(tm.save_model(model, path).name, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["*"])
