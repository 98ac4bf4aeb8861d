import pytest

import tidymod
from tidymod import *

PENGUINS = load_data("penguins").dropna().iloc[::3]


def run_printed_script(capsys):
    """Run the printed script on three folds and the first two candidates, and return its namespace."""
    namespace = {name: getattr(tidymod, name) for name in tidymod.__all__} | {"penguins": PENGUINS}
    namespace["vfold_cv"] = lambda data: vfold_cv(data, v=3)
    namespace["tune_grid"] = lambda model_workflow, resamples, grid: tune_grid(
        model_workflow, resamples, grid=2 if isinstance(grid, int) else grid.head(2)
    )
    exec(capsys.readouterr().out, namespace)
    return namespace


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize(
    ("print_script", "outcome"),
    [
        (use_glmnet, "body_mass_g"), (use_glmnet, "sex"), (use_glmnet, "species"), (use_xgboost, "sex"),
        (use_ranger, "body_mass_g"), (use_kknn, "species"), (use_earth, "body_mass_g"),
        (use_cubist, "body_mass_g"),
    ],
)  # fmt: skip
def test_printed_script_runs(print_script, outcome, capsys):
    if print_script is use_cubist:
        pytest.importorskip("cubist")
    print_script(f"{outcome} ~ .", PENGUINS, prefix="my", verbose=True, data_name="penguins")
    results = run_printed_script(capsys)["my_tune"]
    assert "error" not in set(collect_notes(results)["type"]) and len(collect_metrics(results)) >= 4
    print_script(f"{outcome} ~ .", PENGUINS, prefix="my", tune=False, data_name="penguins")
    assert len(predict(fit(run_printed_script(capsys)["my_workflow"], PENGUINS), PENGUINS)) == len(PENGUINS)


def test_steps_for_factors_appear_only_with_factors(capsys):
    use_kknn("species ~ bill_length_mm", PENGUINS)
    assert "step_dummy" not in capsys.readouterr().out
    use_kknn("species ~ island", PENGUINS)
    assert "step_dummy" in capsys.readouterr().out


def test_use_cubist_raises_for_class_outcome():
    with pytest.raises(TidymodError, match="predicts numbers"):
        use_cubist("species ~ .", PENGUINS)
