"""R's vi() and vip() accept an engine's object, whereas tidymod's need the fit."""

import pytest

from tidymod import decision_tree, extract_fit_engine, fit, linear_reg, load_data, translate_r, vi, vip
from tidymod.core.errors import UsageError


@pytest.mark.parametrize("function", [vi, vip])
@pytest.mark.parametrize(
    "model", [linear_reg(), linear_reg(penalty=0.1, engine="glmnet"), decision_tree(mode="regression")]
)
def test_engine_object_raises_with_a_hint(function, model):
    engine_object = extract_fit_engine(fit(model, "mpg ~ wt + hp", load_data("mtcars")))
    with pytest.raises(UsageError, match="pass the fit itself"):
        function(engine_object)


@pytest.mark.parametrize(
    "code",
    [
        "vi(extract_model(f))",
        "f %>% extract_fit_engine() %>% vi()",
        "f %>%\n extract_fit_engine() %>% # the lm\n vi()",
        "vi(extract_fit_parsnip(f)$fit)",
        "vi(object = f)",
        "f |> extract_fit_engine() |> vip(num_features = 2)",
    ],
)
def test_translation_passes_the_fit(code):
    namespace = {}
    exec(translate_r(f"f <- workflow(mpg ~ wt + hp, linear_reg()) %>% fit(mtcars)\nx <- {code}"), namespace)
    importance = namespace["x"].data if "vip" in code else namespace["x"]
    assert set(importance["Variable"]) == {"wt", "hp"}
