import subprocess
import sys

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.stored import deployment_models
from tidymod import *
from tidymod.cli import main

CARS = load_data("mtcars")


@pytest.fixture
def model_path(churn_fit, tmp_path, monkeypatch):
    monkeypatch.setattr("tidymod.models.partitions._MAX_BATCH_ROWS", 70)
    return save_model(churn_fit, tmp_path / "churn.tidymod")


def run_prediction(*arguments):
    return main(["predict", *map(str, arguments)])


def fit_lagged_model():
    return fit(workflow(recipe("mpg ~ wt", CARS) >> step_lag("wt"), linear_reg()), CARS)


@pytest.mark.parametrize("output_format", ["parquet", "csv"])
@pytest.mark.parametrize("input_format", ["parquet", "csv"])
def test_file_predictions_equal_predict(model_path, churn_fit, customers, input_format, output_format):
    input_path, output_path = (
        model_path.with_name(f"in.{input_format}"),
        model_path.with_name(f"o.{output_format}"),
    )
    getattr(customers, f"to_{input_format}")(input_path, index=False)
    assert run_prediction(model_path, input_path, output_path, "--type", "prob", "--keep", "id") == 0
    expected = predict(churn_fit, customers, "prob").assign(id=customers["id"])
    assert_frame_equal(getattr(pd, f"read_{output_format}")(output_path), expected, rtol=1e-12)


def test_classes_and_an_empty_file_are_written(model_path, churn_fit, customers):
    for rows in (customers, customers.head(0)):
        rows.to_parquet(input_path := model_path.with_name("in.parquet"))
        assert run_prediction(model_path, input_path, model_path.with_name("out.csv"), "--overwrite") == 0
        classes = pd.read_csv(model_path.with_name("out.csv"))[".pred_class"]
        assert classes.tolist() == predict(churn_fit, rows)[".pred_class"].tolist()


def test_failed_run_keeps_the_old_output(model_path, customers, capsys):
    input_path, output_path = model_path.with_name("in.csv"), model_path.with_name("out.csv")
    customers.assign(visits=[*range(299), "many"]).to_csv(input_path)
    output_path.write_text("old")
    assert run_prediction(model_path, input_path, output_path) == 1
    assert "Pass --overwrite" in capsys.readouterr().err
    assert run_prediction(model_path, input_path, output_path, "--overwrite") == 1
    assert "after 280 rows. Column 'visits' must have the type integer" in capsys.readouterr().err
    assert run_prediction(model_path, input_path, input_path, "--overwrite") == 1
    assert output_path.read_text() == "old"
    assert len(list(model_path.parent.iterdir())) == 3


@pytest.fixture
def cars_paths(tmp_path):
    model_path = save_model(fit(linear_reg(), "mpg ~ wt", CARS), tmp_path / "cars.tidymod")
    return model_path, tmp_path / "in.csv", tmp_path / "out.parquet"


@pytest.mark.parametrize(
    ("text", "expected"), [("wt\n1\n\n2\n", [False, True, False]), ("wt,id\n1,a\n\n2,b\n", [False, False])]
)
def test_empty_line_is_a_row_only_in_a_single_column_csv(cars_paths, text, expected):
    _, input_path, output_path = cars_paths
    input_path.write_text(text)
    assert run_prediction(*cars_paths) == 0
    assert pd.read_parquet(output_path)[".pred"].isna().tolist() == expected


def test_unclosed_quote_in_csv_header_is_reported(cars_paths, capsys):
    cars_paths[1].write_text('"wt,id\n1,a\n')
    assert run_prediction(*cars_paths) == 1
    assert "not valid CSV" in capsys.readouterr().err


def test_output_has_no_duplicate_column_names(cars_paths, capsys):
    _, input_path, output_path = cars_paths
    input_path.write_text("wt,id,.pred\n1,a,3\n")
    assert run_prediction(*cars_paths, "--keep", ".pred") == 1
    assert "--keep cannot include '.pred'" in capsys.readouterr().err
    assert run_prediction(*cars_paths, "--keep", "id", "id") == 0
    assert list(pd.read_parquet(output_path)) == [".pred", "id"]


@pytest.mark.parametrize("levels", [(1.0, 2.5), (False, True), ("1", "1.0"), ("False", "True")])
def test_csv_values_match_numeric_and_logical_levels(tmp_path, levels):
    rows = CARS.assign(group=pd.Categorical(levels * 16))
    fitted = fit(linear_reg(), "mpg ~ group", rows)
    rows.to_csv(tmp_path / "in.csv")
    model_path = save_model(fitted, tmp_path / "cars.tidymod")
    assert run_prediction(model_path, tmp_path / "in.csv", tmp_path / "out.parquet") == 0
    expected = predict(fitted, rows).reset_index(drop=True)
    assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), expected)


def test_killed_run_leaves_no_file(tmp_path):
    model_path = save_model(fit(linear_reg(), "mpg ~ wt", CARS), tmp_path / "cars.tidymod")
    CARS.to_parquet(tmp_path / "in.parquet")
    code = f"""
import time, tidymod.cli, tidymod.deployment.file_prediction as module
predict = module.predict
module.predict = lambda x, rows: (print(flush=True), time.sleep(60)) if len(rows) else predict(x, rows)
tidymod.cli.main(["predict", {str(model_path)!r}, "in.parquet", "out.parquet"])
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        process.kill()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cars.tidymod", "in.parquet"]


def test_file_prediction_rejects_lags_and_absent_columns(model_path, capsys):
    CARS.to_csv(input_path := model_path.with_name("in.csv"))
    assert run_prediction(model_path, input_path, model_path.with_name("out.csv")) == 1
    assert "lacks the columns 'monthly charge', 'visits'" in capsys.readouterr().err
    save_model(fit_lagged_model(), model_path)
    assert run_prediction(model_path, input_path, model_path.with_name("out.csv")) == 1
    assert "reads other rows of a batch" in capsys.readouterr().err


def test_dask_frames_are_predicted_lazily(churn_fit, churn_model, customers):
    frames = pytest.importorskip("dask.dataframe")
    lazy = frames.from_pandas(customers, npartitions=4)
    for model in (churn_fit, churn_model):
        result = model >> predict(lazy, type="prob")
        assert isinstance(result, frames.DataFrame)
        assert_frame_equal(result.compute(), predict(churn_fit, customers, "prob"), rtol=1e-12)
    assert_frame_equal(augment(churn_fit, lazy).compute(), augment(churn_fit, lazy.compute()), rtol=1e-12)
    with pytest.raises(TidymodError, match=r"step_lag.*cannot predict a Dask frame"):
        predict(fit_lagged_model(), frames.from_pandas(CARS, npartitions=2))


@pytest.mark.parametrize("name", ["split_conformal", "cross_conformal", "quantile_conformal"])
def test_conformal_intervals_of_a_dask_frame_equal_those_of_pandas(name):
    frames = pytest.importorskip("dask.dataframe")
    intervals, rows = deployment_models.FACTORIES[name](), deployment_models.CARS
    result = predict(intervals, frames.from_pandas(rows, npartitions=3), level=0.8).compute()
    assert_frame_equal(result, predict(intervals, rows, level=0.8))


def test_dask_frames_are_predicted_on_a_cluster(churn_fit, customers):
    distributed, frames = pytest.importorskip("distributed"), pytest.importorskip("dask.dataframe")
    with distributed.Client(n_workers=1, threads_per_worker=2, dashboard_address=None):
        result = predict(churn_fit, new_data=frames.from_pandas(customers, npartitions=4)).compute()
    assert_frame_equal(result, predict(churn_fit, customers))
