"""Tune a spline model of house prices in Ames, Iowa, and score it on the test set."""

import numpy as np
from plotnine import labs

from tidymod import *

ames = load_data("ames") >> mutate(Sale_Price=np.log10(_.Sale_Price))

set_seed(502)
split = initial_split(ames, prop=0.8, strata=_.Sale_Price)
train = training(split)  # the 2,342 rows that R draws

rec = (
    recipe(
        "Sale_Price ~ Neighborhood + Gr_Liv_Area + Year_Built + Bldg_Type + Latitude + Longitude", data=train
    )
    >> step_log(_.Gr_Liv_Area, base=10)
    >> step_other("Neighborhood", threshold=0.01)
    >> step_dummy(all_nominal_predictors())
    >> step_interact("~ Gr_Liv_Area:starts_with('Bldg_Type_')")
    >> step_ns(_.Latitude, _.Longitude, deg_free=tune())
)
wflow = workflow() >> add_recipe(rec) >> add_model(linear_reg() >> set_engine("lm"))

set_seed(1001)
results = wflow >> tune_grid(vfold_cv(train, v=10), grid=crossing(deg_free=[5, 10, 20, 40]))
print((results >> show_best(metric="rmse")).to_string(float_format="{:.8f}".format))

plot = results >> autoplot() + labs(title="Spline terms")
plot.save("spline-terms.png", width=6, height=4, dpi=110, verbose=False)

final = wflow >> finalize_workflow(select_best(results, metric="rmse")) >> last_fit(split)
test_rmse, test_rsq = (final >> collect_metrics())[".estimate"]
print(f"Test RMSE: {test_rmse:.8f}\nTest R-squared: {test_rsq:.8f}\nSaved spline-terms.png")
