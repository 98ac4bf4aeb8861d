"""Types that both checkers must infer, and errors that they must report. `check.py` reads this file.

An ignore comment marks each expected error, and a checker reports a comment that suppresses nothing.
"""

from typing import assert_type

import numpy as np
import pandas as pd
from plotnine import ggplot, labs

from tidymod import *
from tidymod.extend import Recipe, Workflow
from tidymod.models.model_fit import ModelFit
from tidymod.models.spec import ModelSpec
from tidymod.resampling.resample_set import ResampleSet
from tidymod.tuning.results import TuneResults

cars = load_data("mtcars")

# Data verbs, expressions and groups
assert_type(cars >> mutate(ratio=_.hp / _.wt + 1, size=np.log(_.disp)), pd.DataFrame)
assert_type(cars >> filter((_.mpg > 20) & ~_.cyl.isin([4])) >> arrange(desc(_.mpg)), pd.DataFrame)
assert_type(select(cars, -_.mpg, starts_with("c")), pd.DataFrame)
assert_type(cars >> group_by(_.cyl) >> summarize(mpg=_.mpg.mean(), rows=n()), pd.DataFrame)
assert_type(cars >> group_by("cyl") >> rmse(_.mpg, _.qsec), pd.DataFrame)
assert_type(cars >> left_join(cars, by="mpg"), pd.DataFrame)
assert_type(cars >> bind_cols(cars), pd.DataFrame)
assert_type(bind_rows(cars, cars), pd.DataFrame)
assert_type(cars >> bind_cols(cars, _), pd.DataFrame)
assert_type(map_dbl([1, 2], float), pd.Series)
assert_type(list(filter(None, [0, 1])), list[int])

# Recipes
steps = recipe("mpg ~ .", cars) >> step_log(_.disp, base=10) >> step_ns("hp", deg_free=tune())
assert_type(steps >> prep(), Recipe)
assert_type(steps >> prep() >> bake(cars), pd.DataFrame)
assert_type(step_log(steps, _.wt), Recipe)
assert_type(cars >> recipe("mpg ~ ."), Recipe)
assert_type(steps >> (step_zv(all_predictors()) >> step_normalize(all_predictors())), Recipe)

# Generics, in both forms
model = linear_reg() >> set_engine("lm")
assert_type(model, ModelSpec)
flow = workflow(steps, model)
assert_type(model >> fit("mpg ~ wt", cars), ModelFit)
assert_type(fit(model, "mpg ~ wt", cars), ModelFit)
assert_type(flow >> fit(cars), Workflow)
assert_type(fit(flow, cars), Workflow)
assert_type(cars >> fit(flow, _), Workflow)
assert_type(flow >> fit(cars) >> predict(cars), pd.DataFrame)
assert_type(tidy(steps, number=1), pd.DataFrame)
assert_type(steps >> tidy(), pd.DataFrame)

# Tuning
folds = cars >> vfold_cv(v=5)
assert_type(folds, ResampleSet)
assert_type(flow >> extract_parameter_set_dials() >> grid_regular(levels=3), pd.DataFrame)
results = flow >> tune_grid(folds, metrics=metric_set(rmse, rsq))
assert_type(results, TuneResults)
assert_type(results >> filter(_.id != "Fold1") >> collect_metrics(), pd.DataFrame)
assert_type(results >> autoplot() + labs(title="Tuning"), ggplot)
assert_type(roc_auc(cars, _.wt, truth=_.am), pd.DataFrame)

# Misspelt keywords, in both forms
step_log(steps, _.disp, bass=10)  # type: ignore
step_log(_.disp, bass=10)  # type: ignore
collect_metrics(results, sumarize=False)  # type: ignore
collect_metrics(sumarize=False)  # type: ignore
rmse(cars, _.mpg, _.qsec, narm=True)  # type: ignore
rmse(_.mpg, _.qsec, narm=True)  # type: ignore
rand_forest(tress=100)  # type: ignore

# An input or an argument of the wrong type, and a pending call in place of its result
invalid_input = model >> step_log(_.disp)  # type: ignore
vfold_cv(cars, v="ten")  # type: ignore
prep().steps  # type: ignore  # noqa: B018
