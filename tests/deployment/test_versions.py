import json
import pickle
import re
import subprocess
import sys

import pandas as pd
import pins
import pytest
from pandas.testing import assert_frame_equal

from tests.stored.deployment_models import CARS, FACTORIES
from tests.stored.make import compute_output
from tidymod import *


def test_prototype_lists_the_inputs_in_training_order(churn_model):
    prototype = churn_model.prototype.set_index("name")
    assert list(prototype.index) == ["monthly charge", "visits", "plan", "zip", "paperless", "joined", "seen"]
    assert list(prototype["type"]) == ["double", "integer", "factor", "factor", "logical", "date", "datetime"]
    assert prototype.loc["zip", "levels"] == ("01", "02", "10")
    assert prototype.loc["seen", "time_zone"] == "Europe/Paris"


def test_versioned_model_predicts_and_augments_as_its_fit(churn_model, churn_fit, customers):
    assert_frame_equal(predict(churn_model, customers, "prob"), predict(churn_fit, customers, "prob"))
    assert_frame_equal(churn_model >> augment(customers), augment(churn_fit, customers))


def test_butchered_and_versioned_models_hold_no_training_rows(churn_fit, churn_model):
    assert b"secret-" in pickle.dumps(churn_fit)
    assert b"secret-" not in pickle.dumps((butcher(churn_fit), churn_model))


def test_save_prototype_false_keeps_no_levels_or_distributions(churn_fit):
    model = vetiver_model(churn_fit, "churn", save_prototype=False)
    assert not model.distributions
    assert not any(model.prototype["levels"])


def test_untrained_workflow_and_invalid_metadata_raise(churn_fit):
    with pytest.raises(TidymodError, match="has not been fitted"):
        vetiver_model(workflow("mpg ~ wt", linear_reg()), "cars")
    with pytest.raises(TidymodError, match="values that JSON can hold"):
        vetiver_model(churn_fit, "churn", metadata={"rows": CARS})


@pytest.mark.parametrize("name", FACTORIES)
def test_loaded_object_gives_the_same_output(name, tmp_path):
    original = FACTORIES[name]()
    loaded = load_model(save_model(original, tmp_path / "model.tidymod"))
    assert_frame_equal(compute_output(loaded, CARS, ["numeric"]), compute_output(original, CARS, ["numeric"]))


def test_board_returns_the_last_of_several_quick_writes(tmp_path):
    board = pins.board_folder(str(tmp_path))
    fits = [fit(workflow(formula, linear_reg()), CARS) for formula in ("mpg ~ wt", "mpg ~ hp", "mpg ~ disp")]
    versions = [vetiver_pin_write(board, vetiver_model(fitted, "cars")) for fitted in fits]
    assert list(board.pin_versions("cars")["version"]) == versions
    assert vetiver_pin_read(board, "cars").version == versions[-1]
    assert_frame_equal(predict(vetiver_pin_read(board, "cars", versions[0]), CARS), predict(fits[0], CARS))
    assert board.pin_meta("cars").type == "file"


def test_board_errors_name_their_cause(tmp_path, churn_fit):
    board = pins.board_folder(str(tmp_path))
    with pytest.raises(TidymodError, match="absent does not exist"):
        vetiver_pin_read(board, "absent")
    board.pin_write(CARS, "cars", type="csv")
    with pytest.raises(TidymodError, match="has the type 'csv'"):
        vetiver_pin_read(board, "cars")
    with pytest.raises(TidymodError, match="versioned=False, but the board has versioned=True"):
        vetiver_pin_write(board, vetiver_model(churn_fit, "churn", versioned=False))
    with pytest.raises(TidymodError, match="rejected the pin"):
        vetiver_pin_write(board, vetiver_model(churn_fit, "../outside"))


def test_model_card_has_the_figures_and_escapes_user_text(churn_fit, customers, tmp_path):
    text = "<b>{{< include x >}}\n```{python}"
    metrics = accuracy(augment(churn_fit, customers), "churn", ".pred_class")
    model = vetiver_model(churn_fit, text, description=text, metadata={text: text}, metrics=metrics)
    card = vetiver_model_card(model, tmp_path / "card.qmd").read_text("utf-8")
    assert f"| accuracy | binary | {metrics['.estimate'].iloc[0]:.4g} |" in card
    assert "| Training rows | 300 |" in card
    assert not re.search(r"<b>|\{\{|``", card)
    with pytest.raises(TidymodError, match="overwrite=True"):
        vetiver_model_card(model, tmp_path / "card.qmd")


def test_docker_context_is_pinned_unprivileged_and_complete(churn_model, tmp_path):
    dockerfile = vetiver_write_docker(churn_model, tmp_path, port=9000, type="prob").read_text("utf-8")
    assert "\nUSER 10001\n" in dockerfile
    assert dockerfile.endswith('"--port", "9000", "--type", "prob"]\n')
    requirements = (tmp_path / "vetiver_requirements.txt").read_text("utf-8").splitlines()
    versions = dict(line.lower().split("==") for line in requirements)
    assert versions["pandas"] == pd.__version__
    assert {"uvicorn", "h11"} <= versions.keys()
    assert not {"tidymod", "pytest"} & versions.keys()
    with pytest.raises(TidymodError, match="overwrite=True"):
        vetiver_write_docker(churn_model, tmp_path)
    (tmp_path / "tidymod_source").rename(tmp_path / "tidymod")  # as the Dockerfile does
    code = "import tidymod; print(tidymod.__file__, tidymod.load_model('model.tidymod').model_name)"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output == f"{tmp_path / 'tidymod' / '__init__.py'} churn\n"
    compile_command = json.loads(dockerfile.partition("\nUSER 10001\n")[2].split("RUN ")[1].splitlines()[0])
    process = subprocess.run(
        [sys.executable, *compile_command[1:]], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert process.stderr.startswith("[1/1] Compiling the model's prediction")
    assert "placeholder" not in process.stderr


def test_metrics_keep_every_digit_and_their_dates(churn_fit, tmp_path):
    metrics = pd.DataFrame(
        {"penalty": [1.234567e-10, 1e-12], "mean": [1 / 3, None], ".index": pd.date_range("2020", periods=2)}
    )
    path = save_model(vetiver_model(churn_fit, "churn", metrics=metrics), tmp_path / "model.tidymod")
    expected = metrics.assign(**{".index": ["2020-01-01T00:00:00", "2020-01-02T00:00:00"]})
    assert_frame_equal(load_model(path).metrics, expected, check_exact=True)


def test_overwritten_docker_context_has_no_stale_module(churn_model, tmp_path):
    stale_path = tmp_path / "tidymod_source" / "models" / "engines" / "removed_engine.py"
    stale_path.parent.mkdir(parents=True)
    stale_path.touch()
    vetiver_write_docker(churn_model, tmp_path, overwrite=True)
    assert not stale_path.exists()
    assert (stale_path.parent / "glm.py").exists()
