"""The built-in parameters, with R's ranges, scales and labels."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from tidymod.grids.data_ranges import get_log_p, get_n_frac, get_n_frac_range, get_p, get_rbf_range
from tidymod.grids.parameter import (
    Choices,
    Parameter,
    Qualitative,
    Quantitative,
    Range,
    new_qual_param,
    new_quant_param,
    unknown,
)
from tidymod.grids.transforms import Transform, transform_log2, transform_log10, transform_logit
from tidymod.solvers.clusters.hierarchy import LINKAGE_METHODS

PARAMETER_CATALOG: dict[str, Callable[..., Parameter]] = {}
_LOG10, _LOG2, _UNKNOWN = transform_log10(), transform_log2(), unknown()


def _register_constructor(constructor: Any, function_name: str) -> Any:
    constructor.__name__ = constructor.__qualname__ = function_name
    constructor.__doc__ = f"{{grids.{function_name}}}"  # expanded from docstrings/tuning_parameters.py
    PARAMETER_CATALOG[function_name] = constructor
    return constructor


def _define_quantitative(
    type: str, function_name: str, label: str, low: Any, high: Any, simpler: str | None = None, *,
    trans: Transform | None = None, ends: str = "[]", finalize: Any = None, name: str = "",
) -> Callable[..., Quantitative]:  # fmt: skip
    def constructor(range: Range = (low, high), trans: Transform | None = trans) -> Quantitative:
        inclusive = (ends[0] == "[", ends[1] == "]")
        return new_quant_param(
            type, range, inclusive, trans, None, {name or function_name: label}, finalize, simpler
        )

    return _register_constructor(constructor, function_name)


def _define_qualitative(
    function_name: str, label: str, choices: tuple[Any, ...] = (True, False), name: str = ""
) -> Callable[..., Qualitative]:
    def constructor(values: Choices = choices) -> Qualitative:
        type = "logical" if isinstance(choices[0], bool) else "character"
        return new_qual_param(type, values, {name or function_name: label})

    return _register_constructor(constructor, function_name)


_define_integer = partial(_define_quantitative, "integer")
_define_double = partial(_define_quantitative, "double")

batch_size = _define_integer("batch_size", "Batch Size", 2, 7, trans=_LOG2)
committees = _define_integer("committees", "# Committees", 1, 100, "lower")
deg_free = _define_integer("deg_free", "Degrees of Freedom", 1, 5, "lower")
degree_int = _define_integer("degree_int", "Polynomial Degree", 1, 3, "lower")
epochs = _define_integer("epochs", "# Epochs", 10, 1000, "lower")
hidden_units = _define_integer("hidden_units", "# Hidden Units", 1, 10, "lower")
hidden_units_2 = _define_integer(
    "hidden_units_2", "# Hidden Units Layer 2", 1, 10, "lower", name="hidden_units"
)
max_nodes = _define_integer("max_nodes", "Maximum Number of Terminal Nodes", 100, 10000, "lower")
max_num_terms = _define_integer("max_num_terms", "Maximum Number of Terms", 20, 200, "lower")
max_rules = _define_integer("max_rules", "Maximum Number of Rules", 1, 100, "lower")
max_times = _define_integer("max_times", "Maximum Token Frequency", 1, 100000)
max_tokens = _define_integer("max_tokens", "# Retained Tokens", 0, 1000, "lower")
min_n = _define_integer("min_n", "Minimal Node Size", 2, 40, "higher", finalize=get_n_frac)
min_times = _define_integer("min_times", "Minimum Token Frequency", 0, 1000, "higher")
min_unique = _define_integer("min_unique", "Unique Value Threshold", 5, 15, "higher")
mtry = _define_integer("mtry", "# Randomly Selected Predictors", 1, _UNKNOWN, "lower", finalize=get_p)
mtry_long = _define_integer(
    "mtry_long",
    "# Randomly Selected Predictors",
    0,
    _UNKNOWN,
    "lower",
    trans=_LOG10,
    finalize=get_log_p,
    name="mtry",
)
neighbors = _define_integer("neighbors", "# Nearest Neighbors", 1, 10, "higher")
num_breaks = _define_integer("num_breaks", "Number of Cut Points", 2, 10, "lower")
num_clusters = _define_integer("num_clusters", "# Clusters", 1, 10, "lower")
num_comp = _define_integer("num_comp", "# Components", 1, _UNKNOWN, "lower", finalize=get_p)
num_hash = _define_integer("num_hash", "# Hash Features", 8, 12, "lower", trans=_LOG2)
num_knots = _define_integer("num_knots", "Number of knots", 0, 5, "lower")
num_leaves = _define_integer("num_leaves", "Number of Leaves", 5, 100, "lower")
num_random_splits = _define_integer("num_random_splits", "Number of Random Splits", 1, 15)
num_runs = _define_integer("num_runs", "Number of Computation Runs", 1, 10)
num_terms = _define_integer("num_terms", "# Model Terms", 1, _UNKNOWN, "lower", finalize=get_p)
num_tokens = _define_integer("num_tokens", "Number of tokens", 1, 3, "lower")
prod_degree = _define_integer("prod_degree", "Degree of Interaction", 1, 2, "lower")
rate_step_size = _define_integer("rate_step_size", "Half-Size of Cycle", 2, 20)
rate_steps = _define_integer("rate_steps", "Epochs Until Reduction", 2, 10)
rule_bands = _define_integer("rule_bands", "Number of Rule Bands", 2, 500)
sample_size = _define_integer(
    "sample_size", "# Observations Sampled", _UNKNOWN, _UNKNOWN, "lower", finalize=get_n_frac_range
)
spline_degree = _define_integer("spline_degree", "Spline Degrees of Freedom", 1, 10, "lower")
stop_iter = _define_integer("stop_iter", "# Iterations Before Stopping", 3, 20, "lower")
tree_depth = _define_integer("tree_depth", "Tree Depth", 1, 15, "lower")
trees = _define_integer("trees", "# Trees", 1, 2000, "lower")
vocabulary_size = _define_integer("vocabulary_size", "# Unique Tokens in Vocabulary", 1000, 32000, "lower")
window_size = _define_integer("window_size", "Window Size", 3, 11)

adjust_deg_free = _define_double("adjust_deg_free", "Smoothness Adjustment", 0.25, 4, "lower")
buffer = _define_double("buffer", "buffer", 0, 0.5)
class_cost = _define_double("class_cost", "Class Cost", 0, 5)
class_weights = _define_double("class_weights", "Minority Class Weight", 1, 10)
conditional_min_criterion = _define_double(
    "conditional_min_criterion", "Value Needed for Split", 1.386294, 15, "higher", trans=transform_logit()
)
confidence_factor = _define_double(
    "confidence_factor", "Confidence Factor for Splitting", -1, 0, "lower", trans=_LOG10
)
cost = _define_double("cost", "Cost", -10, 5, "lower", trans=_LOG2)
cut_height = _define_double("cut_height", "Cut Height", 0, _UNKNOWN, "higher")
cost_complexity = _define_double(
    "cost_complexity", "Cost-Complexity Parameter", -10, -1, "higher", trans=_LOG10
)
degree = _define_double("degree", "Polynomial Degree", 1, 3, "lower")
dist_power = _define_double("dist_power", "Minkowski Distance Order", 1, 2)
dropout = _define_double("dropout", "Dropout Rate", 0, 1, "higher", ends="[)")
extrapolation = _define_double("extrapolation", "Percent Allowable Extrapolation", 1, 110)
frac_common_cov = _define_double(
    "frac_common_cov", "Fraction of the Common Covariance Matrix", 0, 1, "higher"
)
frac_identity = _define_double("frac_identity", "Fraction of the Identity Matrix", 0, 1, "higher")
freq_cut = _define_double("freq_cut", "Frequency Distribution Ratio", 5, 25, "lower")
harmonic_frequency = _define_double("harmonic_frequency", "Harmonic Frequency", 0.01, 1)
kernel_offset = _define_double("kernel_offset", "Offset", 0, 2)
Laplace = _define_double("Laplace", "Laplace Correction", 0, 3, "higher")
learn_rate = _define_double("learn_rate", "Learning Rate", -10, -1, "lower", trans=_LOG10)
loss_reduction = _define_double("loss_reduction", "Minimum Loss Reduction", -10, 1.5, "higher", trans=_LOG10)
lower_limit = _define_double("lower_limit", "Lower Limit", -math.inf, math.inf, ends="()")
lower_quantile = _define_double("lower_quantile", "Lower Distribution Quantile", 0, 1)
min_dist = _define_double("min_dist", "Min Distance between Points", -4, 0, trans=_LOG10)
mixture = _define_double("mixture", "Proportion of Lasso Penalty", 0, 1, "higher")
momentum = _define_double("momentum", "Gradient Descent Momentum", 0, 1)
mtry_prop = _define_double("mtry_prop", "Proportion Randomly Selected Predictors", 0.1, 1, "lower")
over_ratio = _define_double("over_ratio", "Over-Sampling Ratio", 0.8, 1.2)
penalty = _define_double("penalty", "Amount of Regularization", -10, 0, "higher", trans=_LOG10)
penalty_L1 = _define_double("penalty_L1", "Amount of L1 Regularization", -10, 1, "higher", trans=_LOG10)
penalty_L2 = _define_double("penalty_L2", "Amount of L2 Regularization", -10, 1, "higher", trans=_LOG10)
predictor_prop = _define_double("predictor_prop", "Proportion of Predictors", 0, 1, "lower", ends="(]")
prior_mixture_threshold = _define_double(
    "prior_mixture_threshold", "Threshold for Mixture Prior", 0, 1, ends="[)"
)
prior_outcome_range = _define_double("prior_outcome_range", "Prior for Outcome Range", 0, 5, ends="(]")
prior_slab_dispersion = _define_double(
    "prior_slab_dispersion", "Dispersion of Slab Prior", -0.5, math.log10(3), trans=_LOG10
)
prior_terminal_node_coef = _define_double(
    "prior_terminal_node_coef", "Terminal Node Prior Coefficient", 0, 1, ends="(]"
)
prior_terminal_node_expo = _define_double(
    "prior_terminal_node_expo", "Terminal Node Prior Exponent", 1, 3, ends="(]"
)
prop_terms = _define_double("prop_terms", "Proportion of Top Predictors", 0.05, 1, "lower")
rate_decay = _define_double("rate_decay", "Learning Rate Decay", 0, 2)
rate_initial = _define_double("rate_initial", "Initial Learning Rate", -3, -1, trans=_LOG10)
rate_largest = _define_double("rate_largest", "Maximum Learning Rate", -1, -0.5, trans=_LOG10)
rate_reduction = _define_double("rate_reduction", "Learning Rate Reduction", 0.2, 1)
rbf_sigma = _define_double(
    "rbf_sigma", "Radial Basis Function sigma", -10, 0, "lower", trans=_LOG10, finalize=get_rbf_range
)
regularization_factor = _define_double("regularization_factor", "Gain Penalization", 0, 1, "lower", ends="(]")
sample_prop = _define_double(
    "sample_prop", "Proportion Observations Sampled", 0.1, 1, "lower", name="sample_size"
)
scale_factor = _define_double("scale_factor", "Scale Factor", -10, -1, "lower", trans=_LOG10)
scale_pos_weight = _define_double("scale_pos_weight", "Balance of Events and Non-Events", 0.8, 1.2)
shrinkage_correlation = _define_double(
    "shrinkage_correlation", "Correlation Shrinkage Intensity", 0, 1, "higher"
)
shrinkage_frequencies = _define_double(
    "shrinkage_frequencies", "Frequencies Shrinkage Intensity", 0, 1, "higher"
)
shrinkage_variance = _define_double("shrinkage_variance", "Variance Shrinkage Intensity", 0, 1, "higher")
significance_threshold = _define_double(
    "significance_threshold", "Threshold for Significance", -10, 0, "lower", trans=_LOG10
)
smoothness = _define_double("smoothness", "Kernel Smoothness", 0.5, 1.5, "higher")
svm_margin = _define_double("svm_margin", "Insensitivity Margin", 0, 0.2, "higher", name="margin")
target_weight = _define_double("target_weight", "Proportion Supervised", 0, 1, ends="[)")
threshold = _define_double("threshold", "Threshold", 0, 1)
trim_amount = _define_double("trim_amount", "Amount of Trimming", 0, 0.5)
under_ratio = _define_double("under_ratio", "Under-Sampling Ratio", 0.8, 1.2)
unique_cut = _define_double("unique_cut", "% Unique Values", 0, 100, "higher")
upper_limit = _define_double("upper_limit", "Upper Limit", -math.inf, math.inf, ends="()")
validation_set_prop = _define_double("validation_set_prop", "Proportion of data for validation", 0.05, 0.7)
weight = _define_double("weight", "Weight", -10, 0, trans=_LOG10)

ranger_class_rules = ("gini", "extratrees", "hellinger")
"""The values of `splitting_rule` that apply to classification."""

ranger_reg_rules = ("variance", "extratrees", "maxstat", "beta")
"""The values of `splitting_rule` that apply to regression."""

ranger_split_rules = ranger_class_rules + ranger_reg_rules
"""The default values of `splitting_rule`: the classification rules, then the regression rules."""

values_activation = (
    "celu", "elu", "exponential", "gelu", "hardshrink", "hardsigmoid", "hardtanh", "leaky_relu", "linear",
    "log_sigmoid", "relu", "relu6", "rrelu", "selu", "sigmoid", "silu", "softmax", "softplus", "softshrink",
    "softsign", "swish", "tanh", "tanhshrink",
)  # fmt: skip
"""The names of activation functions that are the default values of `activation` and `activation_2`."""

values_cal_cls = ("logistic_spline", "logistic", "beta", "isotonic", "isotonic_boot", "none")
"""The probability calibration methods that are the default values of `cal_method_class`."""

values_cal_reg = ("linear_spline", "linear", "isotonic", "isotonic_boot", "none")
"""The numeric calibration methods that are the default values of `cal_method_reg`."""

values_initial_umap = (
    "spectral", "normlaplacian", "random", "lvrandom", "laplacian", "pca", "spca", "agspectral",
)  # fmt: skip
"""The UMAP initialization methods that are the default values of `initial_umap`."""

values_linkage_method = LINKAGE_METHODS
"""The distances between clusters that are the default values of `linkage_method`."""

values_prune_method = ("backward", "none", "exhaustive", "forward", "seqrep", "cv")
"""The MARS term selection methods that are the default values of `prune_method`."""

values_regularization_method = ("diagonal", "min_distance", "shrink_cov", "shrink_mean")
"""The discriminant analysis estimators that are the default values of `regularization_method`."""

values_scheduler = ("none", "decay_time", "decay_expo", "cyclic", "step")
"""The learning rate schedules that are the default values of `rate_schedule`."""

values_summary_stat = ("mean", "median", "sd", "var", "sum", "prod", "min", "max")
"""The moving window statistics that are the default values of `summary_stat`."""

values_surv_dist = ("weibull", "exponential", "gaussian", "logistic", "lognormal", "loglogistic")
"""The event time distributions that are the default values of `surv_dist`."""

values_survival_link = ("hazard", "odds", "normal")
"""The link functions that are the default values of `survival_link`."""

values_test_statistic = ("quadratic", "maximum")
"""The test statistics that are the default values of `conditional_test_statistic`."""

values_test_type = ("Bonferroni", "MonteCarlo", "Univariate", "Teststatistic")
"""The test types that are the default values of `conditional_test_type`."""

values_token = (
    "words", "characters", "character_shingle", "lines", "ngrams", "paragraphs", "ptb", "regex",
    "sentences", "skip_ngrams", "tweets", "word_stems",
)  # fmt: skip
"""The units of text that are the default values of `token`."""

values_weight_func = (
    "rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "rank",
)  # fmt: skip
"""The distance kernels that are the default values of `weight_func`."""

values_weight_scheme = ("raw count", "binary", "term frequency", "log normalization", "double normalization")
"""The term frequency weightings that are the default values of `weight_scheme`."""


activation = _define_qualitative("activation", "Activation Function", values_activation)
activation_2 = _define_qualitative(
    "activation_2", "Activation Function Layer 2", values_activation, name="activation"
)
all_neighbors = _define_qualitative("all_neighbors", "All Neighbors")
cal_method_class = _define_qualitative("cal_method_class", "Calibration Method", values_cal_cls)
cal_method_reg = _define_qualitative("cal_method_reg", "Calibration Method", values_cal_reg)
conditional_test_statistic = _define_qualitative(
    "conditional_test_statistic", "Splitting Function Test Statistic", values_test_statistic
)
conditional_test_type = _define_qualitative(
    "conditional_test_type", "Splitting Function Test Type", values_test_type
)
diagonal_covariance = _define_qualitative("diagonal_covariance", "Diagonal Covariance?")
fuzzy_thresholding = _define_qualitative("fuzzy_thresholding", "Use Fuzzy Thresholding?")
initial_umap = _define_qualitative("initial_umap", "UMAP Initialization", values_initial_umap)
linkage_method = _define_qualitative("linkage_method", "Linkage Method", values_linkage_method)
no_global_pruning = _define_qualitative("no_global_pruning", "Skip Global Pruning?")
predictor_winnowing = _define_qualitative("predictor_winnowing", "Use Initial Feature Selection?")
prune = _define_qualitative("prune", "Pruning")
prune_method = _define_qualitative("prune_method", "Pruning Method", values_prune_method)
rate_schedule = _define_qualitative("rate_schedule", "Learning Rate Scheduler", values_scheduler)
regularization_method = _define_qualitative(
    "regularization_method", "Regularization Method", values_regularization_method
)
regularize_depth = _define_qualitative("regularize_depth", "Regularize Tree Depth?")
select_features = _define_qualitative("select_features", "Select Features?")
signed_hash = _define_qualitative("signed_hash", "Signed Hash Value")
splitting_rule = _define_qualitative("splitting_rule", "Splitting Rule", ranger_split_rules)
summary_stat = _define_qualitative("summary_stat", "Rolling Summary Statistic", values_summary_stat)
surv_dist = _define_qualitative("surv_dist", "Distribution", values_surv_dist)
survival_link = _define_qualitative("survival_link", "Survival Link", values_survival_link)
token = _define_qualitative("token", "Token Unit", values_token)
unbiased_rules = _define_qualitative("unbiased_rules", "Use Unbiased Rules?")
weight_func = _define_qualitative("weight_func", "Distance Weighting Function", values_weight_func)
weight_scheme = _define_qualitative("weight_scheme", "Term Frequency Weight Method", values_weight_scheme)
