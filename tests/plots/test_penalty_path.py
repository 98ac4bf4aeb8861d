import numpy as np

from tidymod import *


def test_the_labels_of_close_coefficients_do_not_overlap():
    plot = linear_reg(penalty=1, engine="glmnet") >> fit("mpg ~ .", load_data("mtcars")) >> autoplot(top_n=10)
    heights = np.sort(plot.layers[-1].geom.data["estimate"])
    assert len(heights) == 10
    assert np.diff(heights).min() > 0.06 * np.ptp(plot.data["estimate"])
