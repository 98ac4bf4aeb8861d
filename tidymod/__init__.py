"""R's tidymodels for Python. `from tidymod import *` brings every verb, and `_`."""

import gc
import importlib

# Importing creates many objects and almost no garbage, so collections would only add a tenth to its time.
_was_gc_enabled = gc.isenabled()
gc.disable()

from tidymod.clustering.extraction import extract_centroids, extract_cluster_assignment, extract_fit_summary
from tidymod.clustering.kmeans import kmeans
from tidymod.clustering.metrics import (
    cluster_metric_set, silhouette_avg, sse_ratio, sse_total, sse_within_total,
)  # fmt: skip
from tidymod.clustering.prcomp import prcomp
from tidymod.clustering.scores import (
    silhouette, silhouette_avg_vec, sse_ratio_vec, sse_total_vec, sse_within, sse_within_total_vec,
)  # fmt: skip
from tidymod.clustering.tuning import finalize_model_tidyclust, finalize_workflow_tidyclust, tune_cluster
from tidymod.comparison.model import perf_mod
from tidymod.comparison.posteriors import contrast_models
from tidymod.comparison.transforms import Fisher_trans, inv_trans, ln_trans, logit_trans, no_trans
from tidymod.core import missing_names as _missing_names
from tidymod.core.errors import TidymodError, TidymodWarning
from tidymod.core.tune_marker import tune
from tidymod.dataframes.aggregation import (
    add_count, count, group_by, group_keys, group_vars, n_groups, summarise, summarize, tally, ungroup,
)  # fmt: skip
from tidymod.dataframes.assignments import across, if_all, if_any, pick
from tidymod.dataframes.base_functions import ifelse, max_value, min_value, round_decimal
from tidymod.dataframes.case_weights import frequency_weights, importance_weights
from tidymod.dataframes.censored_times import extract_surv_status, extract_surv_time, Surv
from tidymod.dataframes.columns import (
    clean_names, mutate, pull, relocate, rename, rename_with, select, transmute,
)  # fmt: skip
from tidymod.dataframes.completion import complete, fill, nesting
from tidymod.dataframes.concatenation import bind_cols, bind_rows, list_rbind
from tidymod.dataframes.constructors import as_tibble, crossing, enframe, expand_grid, tibble, tribble
from tidymod.dataframes.correlations import fashion, focus, rearrange, shave, stretch
from tidymod.dataframes.factors import (
    as_factor, factor, fct_drop, fct_infreq, fct_inorder, fct_na_value_to_level, fct_recode, fct_relevel,
    fct_reorder, fct_rev,
)  # fmt: skip
from tidymod.dataframes.functions import (
    between, case_when, coalesce, dense_rank, desc, first, if_else, lag, last, lead, min_rank, n, n_distinct,
    na_if, nth, ntile, percent_rank, replace_na, row_number,
)  # fmt: skip
from tidymod.dataframes.insertion import add_column, add_row
from tidymod.dataframes.inspection import correlate, glimpse, ncol, nrow
from tidymod.dataframes.joins import (
    anti_join, cross_join, full_join, inner_join, join_by, left_join, right_join, semi_join,
)  # fmt: skip
from tidymod.dataframes.level_merging import (
    fct_collapse, fct_lump, fct_lump_min, fct_lump_n, fct_lump_prop, fct_other,
)  # fmt: skip
from tidymod.dataframes.mapping import map2, map2_dbl, map_chr, map_dbl, map_dfr, map_int, map_lgl, map_list
from tidymod.dataframes.nesting import group_nest, group_split, nest, unnest
from tidymod.dataframes.number_text import format_number
from tidymod.dataframes.numbers import as_integer, as_numeric
from tidymod.dataframes.pivoting import pivot_longer, pivot_wider
from tidymod.dataframes.recoding import fct_relabel, recode, recode_factor
from tidymod.dataframes.reframing import reframe
from tidymod.dataframes.row_functions import by_row
from tidymod.dataframes.row_index import add_rowindex
from tidymod.dataframes.rows import arrange, distinct, drop_na, filter
from tidymod.dataframes.separation import separate, separate_rows, unite
from tidymod.dataframes.skimming import skim
from tidymod.dataframes.slices import (
    head, sample_n, slice_head, slice_max, slice_min, slice_rows, slice_sample, slice_tail, top_n,
)  # fmt: skip
from tidymod.dataframes.text_conversion import as_character
from tidymod.datasets.loading import list_data, load_data
from tidymod.deployment.boards import vetiver_pin_read, vetiver_pin_write
from tidymod.deployment.client import vetiver_endpoint
from tidymod.deployment.docker import vetiver_write_docker
from tidymod.deployment.drift import vetiver_compute_drift
from tidymod.deployment.model_card import vetiver_model_card
from tidymod.deployment.monitoring import vetiver_compute_metrics, vetiver_pin_metrics
from tidymod.deployment.server import vetiver_api
from tidymod.deployment.versioned_model import vetiver_model
from tidymod.docstrings import expansion as _expansion
from tidymod.dsl.column_names import as_name
from tidymod.dsl.generics import augment, autoplot, fit, glance, predict, summary, tidy, update
from tidymod.dsl.selectors import (
    all_date, all_date_predictors, all_datetime, all_datetime_predictors, all_double, all_double_predictors,
    all_factor, all_factor_predictors, all_integer, all_integer_predictors, all_logical,
    all_logical_predictors, all_nominal, all_nominal_predictors, all_numeric, all_numeric_predictors, all_of,
    all_ordered, all_ordered_predictors, all_outcomes, all_predictors, all_string, all_string_predictors,
    all_unordered, all_unordered_predictors, any_of, contains, ends_with, everything, has_role, has_type,
    last_col, matches, num_range, one_of, starts_with, where,
)  # fmt: skip
from tidymod.dsl.siuba_adapter import _
from tidymod.ensembles.blending import blend_predictions
from tidymod.ensembles.candidates import (
    add_candidates, control_stack_bayes, control_stack_grid, control_stack_resamples, stacks,
)  # fmt: skip
from tidymod.ensembles.model_stack import collect_parameters, fit_members
from tidymod.explainers.attributions import predict_parts
from tidymod.explainers.boosted_importance import xgb_importance
from tidymod.explainers.explainer import explain_tidymodels
from tidymod.explainers.importance import vi, vi_permute
from tidymod.explainers.losses import (
    loss_cross_entropy, loss_one_minus_accuracy, loss_one_minus_auc, loss_root_mean_square,
    loss_sum_of_squares, loss_yardstick,
)  # fmt: skip
from tidymod.explainers.permutation import model_parts
from tidymod.explainers.profiles import model_profile, predict_profile
from tidymod.explainers.tree_shap import tree_shap
from tidymod.formulas.bins import cut
from tidymod.formulas.leave_out import leave_var_out_formulas
from tidymod.grids.catalog import (
    activation, activation_2, adjust_deg_free, all_neighbors, batch_size, buffer, cal_method_class,
    cal_method_reg, class_cost, class_weights, committees, conditional_min_criterion,
    conditional_test_statistic, conditional_test_type, confidence_factor, cost, cost_complexity, cut_height,
    deg_free, degree, degree_int, diagonal_covariance, dist_power, dropout, epochs, extrapolation,
    frac_common_cov, frac_identity, freq_cut, fuzzy_thresholding, harmonic_frequency, hidden_units,
    hidden_units_2, initial_umap, kernel_offset, Laplace, learn_rate, linkage_method, loss_reduction,
    lower_limit, lower_quantile, max_nodes, max_num_terms, max_rules, max_times, max_tokens, min_dist, min_n,
    min_times, min_unique, mixture, momentum, mtry, mtry_long, mtry_prop, neighbors, no_global_pruning,
    num_breaks, num_clusters, num_comp, num_hash, num_knots, num_leaves, num_random_splits, num_runs,
    num_terms, num_tokens, over_ratio, penalty, penalty_L1, penalty_L2, predictor_prop, predictor_winnowing,
    prior_mixture_threshold, prior_outcome_range, prior_slab_dispersion, prior_terminal_node_coef,
    prior_terminal_node_expo, prod_degree, prop_terms, prune, prune_method, ranger_class_rules,
    ranger_reg_rules, ranger_split_rules, rate_decay, rate_initial, rate_largest, rate_reduction,
    rate_schedule, rate_step_size, rate_steps, rbf_sigma, regularization_factor, regularization_method,
    regularize_depth, rule_bands, sample_prop, sample_size, scale_factor, scale_pos_weight, select_features,
    shrinkage_correlation, shrinkage_frequencies, shrinkage_variance, signed_hash, significance_threshold,
    smoothness, spline_degree, splitting_rule, stop_iter, summary_stat, surv_dist, survival_link, svm_margin,
    target_weight, threshold, token, tree_depth, trees, trim_amount, unbiased_rules, under_ratio, unique_cut,
    upper_limit, validation_set_prop, values_activation, values_cal_cls, values_cal_reg, values_initial_umap,
    values_linkage_method, values_prune_method, values_regularization_method, values_scheduler,
    values_summary_stat, values_surv_dist, values_survival_link, values_test_statistic, values_test_type,
    values_token, values_weight_func, values_weight_scheme, vocabulary_size, weight, weight_func,
    weight_scheme, window_size,
)  # fmt: skip
from tidymod.grids.data_ranges import get_log_p, get_n, get_n_frac, get_n_frac_range, get_p, get_rbf_range
from tidymod.grids.grids import (
    grid_latin_hypercube, grid_max_entropy, grid_random, grid_regular, grid_space_filling,
)  # fmt: skip
from tidymod.grids.parameter import is_unknown, new_qual_param, new_quant_param, unknown
from tidymod.grids.parameter_accessors import (
    encode_unit, range_get, range_set, value_inverse, value_sample, value_seq, value_set, value_transform,
    value_validate,
)  # fmt: skip
from tidymod.grids.parameters import (
    extract_parameter_dials, extract_parameter_set_dials, finalize, has_unknowns, parameters,
)  # fmt: skip
from tidymod.grids.transforms import (
    log10_trans, log2_trans, log_trans, new_transform, transform_identity, transform_log, transform_log10,
    transform_log1p, transform_log2, transform_logit, transform_reciprocal, transform_sqrt,
)  # fmt: skip
from tidymod.inference.calculate import calculate, observe
from tidymod.inference.hypothesis_tests import chisq_test, cor_test, poisson_test, prop_test, t_test
from tidymod.inference.intervals import int_bca, int_pctl, int_t, reg_intervals
from tidymod.inference.model_tests import anova
from tidymod.inference.replicates import generate, rep_sample_n, rep_slice_sample
from tidymod.inference.specification import hypothesise, hypothesize, specify
from tidymod.inference.summaries import get_ci, get_confidence_interval, get_p_value, get_pvalue
from tidymod.inference.theoretical_distributions import assume
from tidymod.interop.sklearn import as_sklearn
from tidymod.interop.sql.api import orbital, orbital_sql
from tidymod.models.cluster_types import hier_clust, k_means
from tidymod.models.engine import Engine, register_engine
from tidymod.models.engines.glm import glm
from tidymod.models.engines.linear import lm
from tidymod.models.engines.nonlinear import nls
from tidymod.models.engines.rpart_control import rpart_control
from tidymod.models.engines.sklearn import sklearn_model
from tidymod.models.ensemble_types import bag_mars, bag_mlp, rule_fit
from tidymod.models.fitting import fit_xy
from tidymod.models.kaplan_meier import survfit
from tidymod.models.prediction import multi_predict
from tidymod.models.reports import AIC, BIC, coef, extract_fit_engine, extract_spec_parsnip, logLik, vcov
from tidymod.models.spec import model_type, set_args, set_engine, set_mode, show_engines, translate
from tidymod.models.types import (
    bag_tree, boost_tree, cubist_rules, decision_tree, discrim_flexible, discrim_linear, discrim_quad,
    discrim_regularized, gen_additive_mod, linear_reg, logistic_reg, mars, mlp, multinom_reg, naive_Bayes,
    nearest_neighbor, null_model, pls, poisson_reg, proportional_hazards, rand_forest, survival_reg,
    svm_linear, svm_poly, svm_rbf,
)  # fmt: skip
from tidymod.plots.contours import geom_contour
from tidymod.plots.correlations import network_plot, rplot
from tidymod.plots.explanations import vip
from tidymod.plots.inference import (
    shade_ci, shade_confidence_interval, shade_p_value, shade_pvalue, visualise, visualize,
)  # fmt: skip
from tidymod.plots.loadings import plot_top_loadings
from tidymod.plots.metrics import coord_obs_pred
from tidymod.plots.monitoring import vetiver_plot_metrics
from tidymod.plots.pairs import ggpairs
from tidymod.plots.searches import plot_race
from tidymod.plots.uncertainty import (
    cal_plot_breaks, cal_plot_logistic, cal_plot_regression, cal_plot_windowed,
)  # fmt: skip
from tidymod.recipes.column_steps import ColumnStep, ExpandingStep, NumericStep
from tidymod.recipes.holidays import list_holidays
from tidymod.recipes.recipe import recipe, step
from tidymod.recipes.roles import add_role, remove_role, update_role, update_role_requirements
from tidymod.recipes.step import rand_id, Step
from tidymod.recipes.step_checks import verify_step
from tidymod.recipes.steps.balancing import step_downsample, step_smote, step_upsample
from tidymod.recipes.steps.basis_expansions import step_harmonic, step_poly, step_poly_bernstein, step_relu
from tidymod.recipes.steps.bins import step_cut, step_discretize
from tidymod.recipes.steps.checks import check_class, check_cols, check_missing, check_new_values, check_range
from tidymod.recipes.steps.class_distances import step_classdist, step_classdist_shrunken, step_depth
from tidymod.recipes.steps.collapsing import (
    step_collapse_cart, step_collapse_stringdist, step_discretize_cart,
)  # fmt: skip
from tidymod.recipes.steps.collinear import step_corr, step_lincomb
from tidymod.recipes.steps.conversions import (
    step_bin2factor, step_factor2string, step_integer, step_num2factor, step_ordinalscore, step_string2factor,
)  # fmt: skip
from tidymod.recipes.steps.counts import (
    dummy_extract_names, step_count, step_dummy_extract, step_dummy_multi_choice, step_indicate_na,
    step_regex,
)  # fmt: skip
from tidymod.recipes.steps.dates import step_date, step_holiday, step_time
from tidymod.recipes.steps.decomposition import step_ica, step_nnmf_sparse, step_pca, step_pls
from tidymod.recipes.steps.dummies import dummy_names, step_dummy
from tidymod.recipes.steps.elementwise import (
    step_hyperbolic, step_inverse, step_invlogit, step_log, step_logit, step_sqrt,
)  # fmt: skip
from tidymod.recipes.steps.encodings import (
    step_dummy_hash, step_lencode_bayes, step_lencode_glm, step_lencode_mixed,
)  # fmt: skip
from tidymod.recipes.steps.events import step_date_after, step_date_before, step_date_nearest, step_time_event
from tidymod.recipes.steps.filters import step_filter_missing, step_nzv, step_rm, step_select, step_zv
from tidymod.recipes.steps.imputation import (
    step_impute_lower, step_impute_mean, step_impute_median, step_impute_mode, step_impute_roll,
)  # fmt: skip
from tidymod.recipes.steps.imputation_models import (
    imp_vars, step_impute_bag, step_impute_knn, step_impute_linear,
)  # fmt: skip
from tidymod.recipes.steps.interactions import step_interact
from tidymod.recipes.steps.level_codes import step_encoding_binary, step_encoding_frequency
from tidymod.recipes.steps.levels import step_novel, step_other, step_relevel, step_unknown, step_unorder
from tidymod.recipes.steps.manifolds import step_isomap, step_kpca, step_kpca_poly, step_kpca_rbf, step_umap
from tidymod.recipes.steps.mutate import step_mutate, step_mutate_at
from tidymod.recipes.steps.outcome_encodings import step_lencode, step_woe
from tidymod.recipes.steps.oversampling import step_adasyn, step_bsmote, step_rose, step_smotenc
from tidymod.recipes.steps.partial_pca import step_pca_sparse, step_pca_truncated
from tidymod.recipes.steps.power_transforms import step_BoxCox, step_YeoJohnson
from tidymod.recipes.steps.quantile_transforms import step_orderNorm, step_percentile
from tidymod.recipes.steps.ratios import denom_vars, step_intercept, step_ratio
from tidymod.recipes.steps.renaming import step_rename, step_rename_at
from tidymod.recipes.steps.robust_scaling import step_maxabs, step_robust
from tidymod.recipes.steps.rows import (
    step_arrange, step_filter, step_naomit, step_sample, step_shuffle, step_slice,
)  # fmt: skip
from tidymod.recipes.steps.scaling import step_center, step_normalize, step_range, step_scale
from tidymod.recipes.steps.selection import (
    step_predictor_best, step_predictor_desirability, step_predictor_retain,
)  # fmt: skip
from tidymod.recipes.steps.sklearn import step_sklearn
from tidymod.recipes.steps.spatial import step_geodist, step_spatialsign
from tidymod.recipes.steps.splines import (
    step_bs, step_ns, step_spline_b, step_spline_convex, step_spline_monotone, step_spline_natural,
    step_spline_nonnegative,
)  # fmt: skip
from tidymod.recipes.steps.text_cleaning import step_clean_levels, step_clean_names, step_text_normalization
from tidymod.recipes.steps.text_features import step_textfeature
from tidymod.recipes.steps.token_counts import step_texthash, step_tf, step_tfidf
from tidymod.recipes.steps.token_filters import step_ngram, step_stem, step_stopwords, step_tokenfilter
from tidymod.recipes.steps.token_vectors import step_sequence_onehot, step_word_embeddings
from tidymod.recipes.steps.tokenizing import (
    all_tokenized, all_tokenized_predictors, show_tokens, step_tokenize, step_tokenmerge, step_untokenize,
)  # fmt: skip
from tidymod.recipes.steps.undersampling import step_nearmiss, step_tomek
from tidymod.recipes.steps.windows import step_lag, step_profile, step_window
from tidymod.recipes.text.counters import count_functions
from tidymod.recipes.text.verbs import bind_tf_idf, get_stopwords, unnest_tokens
from tidymod.recipes.training import bake, juice, prep
from tidymod.resampling.accessors import analysis, assessment, complement, testing, training, validation
from tidymod.resampling.clustered import clustering_cv
from tidymod.resampling.custom import (
    add_resample_id, get_rsplit, make_splits, manual_rset, nested_cv, populate, reshuffle_rset,
    reverse_splits,
)  # fmt: skip
from tidymod.resampling.grouped import (
    group_bootstraps, group_initial_split, group_initial_validation_split, group_mc_cv,
    group_validation_split, group_vfold_cv,
)  # fmt: skip
from tidymod.resampling.initial import (
    initial_split, initial_time_split, initial_validation_split, initial_validation_time_split,
    validation_set, validation_split, validation_time_split,
)  # fmt: skip
from tidymod.resampling.partition import create_data_partition
from tidymod.resampling.schemes import apparent, bootstraps, loo_cv, mc_cv, permutations, vfold_cv
from tidymod.resampling.sliding import rolling_origin, sliding_index, sliding_period, sliding_window
from tidymod.resampling.spatial import spatial_block_cv, spatial_clustering_cv, spatial_initial_split
from tidymod.resampling.strata import make_strata
from tidymod.rng.scoped_seed import with_seed
from tidymod.rng.stream import set_seed
from tidymod.scoring.class_metrics import (
    accuracy, accuracy_vec, bal_accuracy, bal_accuracy_vec, detection_prevalence, detection_prevalence_vec,
    f_meas, f_meas_vec, j_index, j_index_vec, kap, kap_vec, mcc, mcc_vec, npv, npv_vec, ppv, ppv_vec,
    precision, precision_vec, recall, recall_vec, sens, sens_vec, sensitivity, sensitivity_vec, spec,
    spec_vec, specificity, specificity_vec,
)  # fmt: skip
from tidymod.scoring.confusion import conf_mat
from tidymod.scoring.curves import gain_curve, lift_curve, pr_curve, roc_curve
from tidymod.scoring.custom import (
    class_metric_summarizer, metric_tweak, new_class_metric, new_numeric_metric, new_prob_metric,
    numeric_metric_summarizer, prob_metric_summarizer,
)  # fmt: skip
from tidymod.scoring.desirability import d_box, d_max, d_min, d_overall, d_target
from tidymod.scoring.equivocal import (
    any_equivocal, class_pred, is_class_pred, is_equivocal, make_class_pred, make_two_class_pred,
    reportable_rate, which_equivocal,
)  # fmt: skip
from tidymod.scoring.goals import constrain, desirability, maximize, minimize, target
from tidymod.scoring.groupwise import (
    demographic_parity, equal_opportunity, equalized_odds, new_groupwise_metric,
)  # fmt: skip
from tidymod.scoring.metric_set import metric_set, metrics
from tidymod.scoring.numeric_metrics import (
    ccc, ccc_vec, huber_loss, huber_loss_pseudo, huber_loss_pseudo_vec, huber_loss_vec, iic, iic_vec, mae,
    mae_vec, mape, mape_vec, mase, mase_vec, mpe, mpe_vec, msd, msd_vec, mse, mse_vec, poisson_log_loss,
    poisson_log_loss_vec, rmse, rmse_vec, rmsle, rmsle_vec, rpd, rpd_vec, rpiq, rpiq_vec, rsq, rsq_trad,
    rsq_trad_vec, rsq_vec, smape, smape_vec,
)  # fmt: skip
from tidymod.scoring.probability_metrics import (
    average_precision, average_precision_vec, brier_class, brier_class_vec, classification_cost,
    classification_cost_vec, gain_capture, gain_capture_vec, mn_log_loss, mn_log_loss_vec, pr_auc, pr_auc_vec,
    roc_auc, roc_auc_vec, roc_aunp, roc_aunp_vec, roc_aunu, roc_aunu_vec,
)  # fmt: skip
from tidymod.scoring.quantile_metrics import (
    pinball_loss, pinball_loss_vec, weighted_interval_score, weighted_interval_score_vec,
)  # fmt: skip
from tidymod.scoring.quantile_predictions import extract_quantile_levels, impute_quantiles, quantile_pred
from tidymod.scoring.survival_curves import roc_curve_survival
from tidymod.scoring.survival_metrics import (
    brier_survival, brier_survival_integrated, brier_survival_integrated_vec, brier_survival_vec,
    concordance_survival, concordance_survival_vec, roc_auc_survival, roc_auc_survival_vec,
)  # fmt: skip
from tidymod.serialization.api import butcher, load_model, save_model
from tidymod.simulation.data_sets import (
    sim_classification, sim_logistic, sim_multinomial, sim_noise, sim_regression,
)  # fmt: skip
from tidymod.simulation.draws import rbinom, rnorm, runif, sample
from tidymod.solvers.families import (
    binomial, Gamma, gaussian, inverse_gaussian, poisson, quasibinomial, quasipoisson,
)  # fmt: skip
from tidymod.solvers.posterior.draws import as_arviz, mcmc_diagnostics
from tidymod.solvers.posterior.priors import cauchy, decov, exponential, normal, student_t
from tidymod.translation.api import translate_r
from tidymod.translation.saved_objects import load_object, load_variables
from tidymod.tuning.acquisition import conf_bound, exp_improve, expo_decay, prob_improve
from tidymod.tuning.annealing import control_sim_anneal, tune_sim_anneal
from tidymod.tuning.bayes import control_bayes, tune_bayes
from tidymod.tuning.collecting import (
    collect_extracts, collect_metrics, collect_notes, collect_predictions, conf_mat_resampled, show_notes,
)  # fmt: skip
from tidymod.tuning.control import control_grid, control_last_fit, control_resamples
from tidymod.tuning.desirability import select_best_desirability, show_best_desirability
from tidymod.tuning.filtering import filter_parameters
from tidymod.tuning.grid import fit_resamples, last_fit, tune_grid, tune_nested
from tidymod.tuning.plan_view import show_plan
from tidymod.tuning.racing import control_race, tune_race_anova, tune_race_win_loss
from tidymod.tuning.saved_predictions import compute_metrics
from tidymod.tuning.selection import (
    extract_workflow, fit_best, select_best, select_by_one_std_err, select_by_pct_loss, show_best,
)  # fmt: skip
from tidymod.tuning.templates import use_cubist, use_earth, use_glmnet, use_kknn, use_ranger, use_xgboost
from tidymod.tuning.workers import set_workers
from tidymod.tuning.workflow_set_results import extract_workflow_set_result, rank_results
from tidymod.tuning.workflow_set_updates import update_workflow_model, update_workflow_recipe
from tidymod.tuning.workflow_sets import (
    as_workflow_set, option_add, option_remove, workflow_map, workflow_set,
)  # fmt: skip
from tidymod.uncertainty.applicability import apd_hat_values, apd_pca, score
from tidymod.uncertainty.calibration_estimation import (
    cal_estimate_beta, cal_estimate_isotonic, cal_estimate_isotonic_boot, cal_estimate_linear,
    cal_estimate_logistic, cal_estimate_multinomial, cal_estimate_none,
)  # fmt: skip
from tidymod.uncertainty.calibration_model import cal_apply
from tidymod.uncertainty.calibration_validation import (
    cal_validate_beta, cal_validate_isotonic, cal_validate_isotonic_boot, cal_validate_linear,
    cal_validate_logistic, cal_validate_multinomial, cal_validate_none,
)  # fmt: skip
from tidymod.uncertainty.conformal import int_conformal_cv, int_conformal_split
from tidymod.uncertainty.conformal_quantile import int_conformal_quantile
from tidymod.uncertainty.thresholds import threshold_perf
from tidymod.workflows.blueprints import (
    default_formula_blueprint, default_recipe_blueprint, default_xy_blueprint,
)  # fmt: skip
from tidymod.workflows.fitting import (
    extract_fit_parsnip, extract_postprocessor, extract_preprocessor, extract_recipe, extract_tailor,
    finalize_model, finalize_recipe, finalize_tailor, finalize_workflow, is_trained_workflow,
)  # fmt: skip
from tidymod.workflows.mold import extract_mold
from tidymod.workflows.tailor import (
    adjust_equivocal_zone, adjust_numeric_calibration, adjust_numeric_range, adjust_predictions_custom,
    adjust_probability_calibration, adjust_probability_threshold, tailor,
)  # fmt: skip
from tidymod.workflows.workflow import (
    add_case_weights, add_formula, add_model, add_recipe, add_tailor, add_variables, remove_case_weights,
    remove_formula, remove_model, remove_recipe, remove_tailor, remove_variables, update_case_weights,
    update_formula, update_model, update_recipe, update_tailor, update_variables, workflow,
    workflow_variables,
)  # fmt: skip

# These modules export nothing. Importing them registers their methods of generics such as `autoplot`.
for _module_name in (
    "tidymod.dataframes.siuba_dispatch",
    "tidymod.dataframes.summaries",
    "tidymod.inference.results",
    "tidymod.models.augmentation",
    "tidymod.models.penalty_path",
    "tidymod.plots.comparisons",
    "tidymod.plots.fits",
    "tidymod.plots.maps",
    "tidymod.plots.penalty_path",
    "tidymod.plots.resamples",
    "tidymod.plots.stacks",
    "tidymod.plots.survival",
    "tidymod.plots.thresholds",
    "tidymod.plots.tree_shap",
    "tidymod.plots.tuning",
    "tidymod.resampling.tidy_methods",
    "tidymod.uncertainty.calibration_results",
    "tidymod.workflows.tailor_frames",
):
    importlib.import_module(_module_name)

__all__ = [
    "_", "accuracy", "accuracy_vec", "across", "activation", "activation_2", "add_candidates",
    "add_case_weights", "add_column", "add_count", "add_formula", "add_model", "add_recipe",
    "add_resample_id", "add_role", "add_row", "add_rowindex", "add_tailor", "add_variables",
    "adjust_deg_free", "adjust_equivocal_zone", "adjust_numeric_calibration", "adjust_numeric_range",
    "adjust_predictions_custom", "adjust_probability_calibration", "adjust_probability_threshold", "AIC",
    "all_date", "all_date_predictors", "all_datetime", "all_datetime_predictors", "all_double",
    "all_double_predictors", "all_factor", "all_factor_predictors", "all_integer", "all_integer_predictors",
    "all_logical", "all_logical_predictors", "all_neighbors", "all_nominal", "all_nominal_predictors",
    "all_numeric", "all_numeric_predictors", "all_of", "all_ordered", "all_ordered_predictors",
    "all_outcomes", "all_predictors", "all_string", "all_string_predictors", "all_tokenized",
    "all_tokenized_predictors", "all_unordered", "all_unordered_predictors", "analysis", "anova", "anti_join",
    "any_equivocal", "any_of", "apd_hat_values", "apd_pca", "apparent", "arrange", "as_arviz", "as_character",
    "as_factor", "as_integer", "as_name", "as_numeric", "as_sklearn", "as_tibble", "as_workflow_set",
    "assessment", "assume", "augment", "autoplot", "average_precision", "average_precision_vec", "bag_mars",
    "bag_mlp", "bag_tree", "bake", "bal_accuracy", "bal_accuracy_vec", "batch_size", "between", "BIC",
    "bind_cols", "bind_rows", "bind_tf_idf", "binomial", "blend_predictions", "boost_tree", "bootstraps",
    "brier_class", "brier_class_vec", "brier_survival", "brier_survival_integrated",
    "brier_survival_integrated_vec", "brier_survival_vec", "buffer", "butcher", "by_row", "cal_apply",
    "cal_estimate_beta", "cal_estimate_isotonic", "cal_estimate_isotonic_boot", "cal_estimate_linear",
    "cal_estimate_logistic", "cal_estimate_multinomial", "cal_estimate_none", "cal_method_class",
    "cal_method_reg", "cal_plot_breaks", "cal_plot_logistic", "cal_plot_regression", "cal_plot_windowed",
    "cal_validate_beta", "cal_validate_isotonic", "cal_validate_isotonic_boot", "cal_validate_linear",
    "cal_validate_logistic", "cal_validate_multinomial", "cal_validate_none", "calculate", "case_when",
    "cauchy", "ccc", "ccc_vec", "check_class", "check_cols", "check_missing", "check_new_values",
    "check_range", "chisq_test", "class_cost", "class_metric_summarizer", "class_pred", "class_weights",
    "classification_cost", "classification_cost_vec", "clean_names", "cluster_metric_set", "clustering_cv",
    "coalesce", "coef", "collect_extracts", "collect_metrics", "collect_notes", "collect_parameters",
    "collect_predictions", "ColumnStep", "committees", "complement", "complete", "compute_metrics",
    "concordance_survival", "concordance_survival_vec", "conditional_min_criterion",
    "conditional_test_statistic", "conditional_test_type", "conf_bound", "conf_mat", "conf_mat_resampled",
    "confidence_factor", "constrain", "contains", "contrast_models", "control_bayes", "control_grid",
    "control_last_fit", "control_race", "control_resamples", "control_sim_anneal", "control_stack_bayes",
    "control_stack_grid", "control_stack_resamples", "coord_obs_pred", "cor_test", "correlate", "cost",
    "cost_complexity", "count", "count_functions", "create_data_partition", "cross_join", "crossing",
    "cubist_rules", "cut", "cut_height", "d_box", "d_max", "d_min", "d_overall", "d_target", "decision_tree",
    "decov", "default_formula_blueprint", "default_recipe_blueprint", "default_xy_blueprint", "deg_free",
    "degree", "degree_int", "demographic_parity", "denom_vars", "dense_rank", "desc", "desirability",
    "detection_prevalence", "detection_prevalence_vec", "diagonal_covariance", "discrim_flexible",
    "discrim_linear", "discrim_quad", "discrim_regularized", "dist_power", "distinct", "drop_na", "dropout",
    "dummy_extract_names", "dummy_names", "encode_unit", "ends_with", "enframe", "Engine", "epochs",
    "equal_opportunity", "equalized_odds", "everything", "exp_improve", "expand_grid", "ExpandingStep",
    "explain_tidymodels", "expo_decay", "exponential", "extract_centroids", "extract_cluster_assignment",
    "extract_fit_engine", "extract_fit_parsnip", "extract_fit_summary", "extract_mold",
    "extract_parameter_dials", "extract_parameter_set_dials", "extract_postprocessor", "extract_preprocessor",
    "extract_quantile_levels", "extract_recipe", "extract_spec_parsnip", "extract_surv_status",
    "extract_surv_time", "extract_tailor", "extract_workflow", "extract_workflow_set_result", "extrapolation",
    "f_meas", "f_meas_vec", "factor", "fashion", "fct_collapse", "fct_drop", "fct_infreq", "fct_inorder",
    "fct_lump", "fct_lump_min", "fct_lump_n", "fct_lump_prop", "fct_na_value_to_level", "fct_other",
    "fct_recode", "fct_relabel", "fct_relevel", "fct_reorder", "fct_rev", "fill", "filter",
    "filter_parameters", "finalize", "finalize_model", "finalize_model_tidyclust", "finalize_recipe",
    "finalize_tailor", "finalize_workflow", "finalize_workflow_tidyclust", "first", "Fisher_trans", "fit",
    "fit_best", "fit_members", "fit_resamples", "fit_xy", "focus", "format_number", "frac_common_cov",
    "frac_identity", "freq_cut", "frequency_weights", "full_join", "fuzzy_thresholding", "gain_capture",
    "gain_capture_vec", "gain_curve", "Gamma", "gaussian", "gen_additive_mod", "generate", "geom_contour",
    "get_ci", "get_confidence_interval", "get_log_p", "get_n", "get_n_frac", "get_n_frac_range", "get_p",
    "get_p_value", "get_pvalue", "get_rbf_range", "get_rsplit", "get_stopwords", "ggpairs", "glance",
    "glimpse", "glm", "grid_latin_hypercube", "grid_max_entropy", "grid_random", "grid_regular",
    "grid_space_filling", "group_bootstraps", "group_by", "group_initial_split",
    "group_initial_validation_split", "group_keys", "group_mc_cv", "group_nest", "group_split",
    "group_validation_split", "group_vars", "group_vfold_cv", "harmonic_frequency", "has_role", "has_type",
    "has_unknowns", "head", "hidden_units", "hidden_units_2", "hier_clust", "huber_loss", "huber_loss_pseudo",
    "huber_loss_pseudo_vec", "huber_loss_vec", "hypothesise", "hypothesize", "if_all", "if_any", "if_else",
    "ifelse", "iic", "iic_vec", "imp_vars", "importance_weights", "impute_quantiles", "initial_split",
    "initial_time_split", "initial_umap", "initial_validation_split", "initial_validation_time_split",
    "inner_join", "int_bca", "int_conformal_cv", "int_conformal_quantile", "int_conformal_split", "int_pctl",
    "int_t", "inv_trans", "inverse_gaussian", "is_class_pred", "is_equivocal", "is_trained_workflow",
    "is_unknown", "j_index", "j_index_vec", "join_by", "juice", "k_means", "kap", "kap_vec", "kernel_offset",
    "kmeans", "lag", "Laplace", "last", "last_col", "last_fit", "lead", "learn_rate",
    "leave_var_out_formulas", "left_join", "lift_curve", "linear_reg", "linkage_method", "list_data",
    "list_holidays", "list_rbind", "lm", "ln_trans", "load_data", "load_model", "load_object",
    "load_variables", "log10_trans", "log2_trans", "log_trans", "logistic_reg", "logit_trans", "logLik",
    "loo_cv", "loss_cross_entropy", "loss_one_minus_accuracy", "loss_one_minus_auc", "loss_reduction",
    "loss_root_mean_square", "loss_sum_of_squares", "loss_yardstick", "lower_limit", "lower_quantile", "mae",
    "mae_vec", "make_class_pred", "make_splits", "make_strata", "make_two_class_pred", "manual_rset", "map2",
    "map2_dbl", "map_chr", "map_dbl", "map_dfr", "map_int", "map_lgl", "map_list", "mape", "mape_vec", "mars",
    "mase", "mase_vec", "matches", "max_nodes", "max_num_terms", "max_rules", "max_times", "max_tokens",
    "max_value", "maximize", "mc_cv", "mcc", "mcc_vec", "mcmc_diagnostics", "metric_set", "metric_tweak",
    "metrics", "min_dist", "min_n", "min_rank", "min_times", "min_unique", "min_value", "minimize", "mixture",
    "mlp", "mn_log_loss", "mn_log_loss_vec", "model_parts", "model_profile", "model_type", "momentum", "mpe",
    "mpe_vec", "msd", "msd_vec", "mse", "mse_vec", "mtry", "mtry_long", "mtry_prop", "multi_predict",
    "multinom_reg", "mutate", "n", "n_distinct", "n_groups", "na_if", "naive_Bayes", "ncol",
    "nearest_neighbor", "neighbors", "nest", "nested_cv", "nesting", "network_plot", "new_class_metric",
    "new_groupwise_metric", "new_numeric_metric", "new_prob_metric", "new_qual_param", "new_quant_param",
    "new_transform", "nls", "no_global_pruning", "no_trans", "normal", "npv", "npv_vec", "nrow", "nth",
    "ntile", "null_model", "num_breaks", "num_clusters", "num_comp", "num_hash", "num_knots", "num_leaves",
    "num_random_splits", "num_range", "num_runs", "num_terms", "num_tokens", "numeric_metric_summarizer",
    "NumericStep", "observe", "one_of", "option_add", "option_remove", "orbital", "orbital_sql", "over_ratio",
    "parameters", "penalty", "penalty_L1", "penalty_L2", "percent_rank", "perf_mod", "permutations", "pick",
    "pinball_loss", "pinball_loss_vec", "pivot_longer", "pivot_wider", "plot_race", "plot_top_loadings",
    "pls", "poisson", "poisson_log_loss", "poisson_log_loss_vec", "poisson_reg", "poisson_test", "populate",
    "ppv", "ppv_vec", "pr_auc", "pr_auc_vec", "pr_curve", "prcomp", "precision", "precision_vec", "predict",
    "predict_parts", "predict_profile", "predictor_prop", "predictor_winnowing", "prep",
    "prior_mixture_threshold", "prior_outcome_range", "prior_slab_dispersion", "prior_terminal_node_coef",
    "prior_terminal_node_expo", "prob_improve", "prob_metric_summarizer", "prod_degree", "prop_terms",
    "prop_test", "proportional_hazards", "prune", "prune_method", "pull", "quantile_pred", "quasibinomial",
    "quasipoisson", "rand_forest", "rand_id", "range_get", "range_set", "ranger_class_rules",
    "ranger_reg_rules", "ranger_split_rules", "rank_results", "rate_decay", "rate_initial", "rate_largest",
    "rate_reduction", "rate_schedule", "rate_step_size", "rate_steps", "rbf_sigma", "rbinom", "rearrange",
    "recall", "recall_vec", "recipe", "recode", "recode_factor", "reframe", "reg_intervals",
    "register_engine", "regularization_factor", "regularization_method", "regularize_depth", "relocate",
    "remove_case_weights", "remove_formula", "remove_model", "remove_recipe", "remove_role", "remove_tailor",
    "remove_variables", "rename", "rename_with", "rep_sample_n", "rep_slice_sample", "replace_na",
    "reportable_rate", "reshuffle_rset", "reverse_splits", "right_join", "rmse", "rmse_vec", "rmsle",
    "rmsle_vec", "rnorm", "roc_auc", "roc_auc_survival", "roc_auc_survival_vec", "roc_auc_vec", "roc_aunp",
    "roc_aunp_vec", "roc_aunu", "roc_aunu_vec", "roc_curve", "roc_curve_survival", "rolling_origin",
    "round_decimal", "row_number", "rpart_control", "rpd", "rpd_vec", "rpiq", "rpiq_vec", "rplot", "rsq",
    "rsq_trad", "rsq_trad_vec", "rsq_vec", "rule_bands", "rule_fit", "runif", "sample", "sample_n",
    "sample_prop", "sample_size", "save_model", "scale_factor", "scale_pos_weight", "score",
    "select", "select_best", "select_best_desirability", "select_by_one_std_err", "select_by_pct_loss",
    "select_features", "semi_join", "sens", "sens_vec", "sensitivity", "sensitivity_vec", "separate",
    "separate_rows", "set_args", "set_engine", "set_mode", "set_seed", "set_workers", "shade_ci",
    "shade_confidence_interval", "shade_p_value", "shade_pvalue", "shave", "show_best",
    "show_best_desirability", "show_engines", "show_notes", "show_plan", "show_tokens",
    "shrinkage_correlation", "shrinkage_frequencies", "shrinkage_variance", "signed_hash",
    "significance_threshold", "silhouette", "silhouette_avg", "silhouette_avg_vec", "sim_classification",
    "sim_logistic", "sim_multinomial", "sim_noise", "sim_regression", "skim", "sklearn_model", "slice_head",
    "slice_max", "slice_min", "slice_rows", "slice_sample", "slice_tail", "sliding_index", "sliding_period",
    "sliding_window", "smape", "smape_vec", "smoothness", "spatial_block_cv", "spatial_clustering_cv",
    "spatial_initial_split", "spec", "spec_vec", "specificity", "specificity_vec", "specify", "spline_degree",
    "splitting_rule", "sse_ratio", "sse_ratio_vec", "sse_total", "sse_total_vec", "sse_within",
    "sse_within_total", "sse_within_total_vec", "stacks", "starts_with", "Step", "step", "step_adasyn",
    "step_arrange", "step_bin2factor", "step_BoxCox", "step_bs", "step_bsmote", "step_center",
    "step_classdist", "step_classdist_shrunken", "step_clean_levels", "step_clean_names",
    "step_collapse_cart", "step_collapse_stringdist", "step_corr", "step_count", "step_cut", "step_date",
    "step_date_after", "step_date_before", "step_date_nearest", "step_depth", "step_discretize",
    "step_discretize_cart", "step_downsample", "step_dummy", "step_dummy_extract", "step_dummy_hash",
    "step_dummy_multi_choice", "step_encoding_binary", "step_encoding_frequency", "step_factor2string",
    "step_filter", "step_filter_missing", "step_geodist", "step_harmonic", "step_holiday", "step_hyperbolic",
    "step_ica", "step_impute_bag", "step_impute_knn", "step_impute_linear", "step_impute_lower",
    "step_impute_mean", "step_impute_median", "step_impute_mode", "step_impute_roll", "step_indicate_na",
    "step_integer", "step_interact", "step_intercept", "step_inverse", "step_invlogit", "step_isomap",
    "step_kpca", "step_kpca_poly", "step_kpca_rbf", "step_lag", "step_lencode", "step_lencode_bayes",
    "step_lencode_glm", "step_lencode_mixed", "step_lincomb", "step_log", "step_logit", "step_maxabs",
    "step_mutate", "step_mutate_at", "step_naomit", "step_nearmiss", "step_ngram", "step_nnmf_sparse",
    "step_normalize", "step_novel", "step_ns", "step_num2factor", "step_nzv", "step_orderNorm",
    "step_ordinalscore", "step_other", "step_pca", "step_pca_sparse", "step_pca_truncated", "step_percentile",
    "step_pls", "step_poly", "step_poly_bernstein", "step_predictor_best", "step_predictor_desirability",
    "step_predictor_retain", "step_profile", "step_range", "step_ratio", "step_regex", "step_relevel",
    "step_relu", "step_rename", "step_rename_at", "step_rm", "step_robust", "step_rose", "step_sample",
    "step_scale", "step_select", "step_sequence_onehot", "step_shuffle", "step_sklearn", "step_slice",
    "step_smote", "step_smotenc", "step_spatialsign", "step_spline_b", "step_spline_convex",
    "step_spline_monotone", "step_spline_natural", "step_spline_nonnegative", "step_sqrt", "step_stem",
    "step_stopwords", "step_string2factor", "step_text_normalization", "step_textfeature", "step_texthash",
    "step_tf", "step_tfidf", "step_time", "step_time_event", "step_tokenfilter", "step_tokenize",
    "step_tokenmerge", "step_tomek", "step_umap", "step_unknown", "step_unorder", "step_untokenize",
    "step_upsample", "step_window", "step_woe", "step_word_embeddings", "step_YeoJohnson", "step_zv",
    "stop_iter", "stretch", "student_t", "summarise", "summarize", "summary", "summary_stat", "Surv",
    "surv_dist", "survfit", "survival_link", "survival_reg", "svm_linear", "svm_margin", "svm_poly",
    "svm_rbf", "t_test", "tailor", "tally", "target", "target_weight", "testing", "threshold",
    "threshold_perf", "tibble", "tidy", "TidymodError", "TidymodWarning", "token", "top_n", "training",
    "transform_identity", "transform_log", "transform_log10", "transform_log1p", "transform_log2",
    "transform_logit", "transform_reciprocal", "transform_sqrt", "translate", "translate_r", "transmute",
    "tree_depth", "tree_shap", "trees", "tribble", "trim_amount", "tune", "tune_bayes", "tune_cluster",
    "tune_grid", "tune_nested", "tune_race_anova", "tune_race_win_loss", "tune_sim_anneal", "unbiased_rules",
    "under_ratio", "ungroup", "unique_cut", "unite", "unknown", "unnest", "unnest_tokens", "update",
    "update_case_weights", "update_formula", "update_model", "update_recipe", "update_role",
    "update_role_requirements", "update_tailor", "update_variables", "update_workflow_model",
    "update_workflow_recipe", "upper_limit", "use_cubist", "use_earth", "use_glmnet", "use_kknn",
    "use_ranger", "use_xgboost", "validation", "validation_set", "validation_set_prop", "validation_split",
    "validation_time_split", "value_inverse", "value_sample", "value_seq", "value_set", "value_transform",
    "value_validate", "values_activation", "values_cal_cls", "values_cal_reg", "values_initial_umap",
    "values_linkage_method", "values_prune_method", "values_regularization_method", "values_scheduler",
    "values_summary_stat", "values_surv_dist", "values_survival_link", "values_test_statistic",
    "values_test_type", "values_token", "values_weight_func", "values_weight_scheme", "vcov", "verify_step",
    "vetiver_api", "vetiver_compute_drift", "vetiver_compute_metrics", "vetiver_endpoint", "vetiver_model",
    "vetiver_model_card", "vetiver_pin_metrics", "vetiver_pin_read", "vetiver_pin_write",
    "vetiver_plot_metrics", "vetiver_write_docker", "vfold_cv", "vi", "vi_permute", "vip", "visualise",
    "visualize", "vocabulary_size", "weight", "weight_func", "weight_scheme", "weighted_interval_score",
    "weighted_interval_score_vec", "where", "which_equivocal", "window_size", "with_seed", "workflow",
    "workflow_map", "workflow_set", "workflow_variables", "xgb_importance",
]  # fmt: skip

_expansion.expand_docstrings(globals(), __all__)
_missing_names.install_advice_hooks()
__getattr__ = _missing_names.raise_missing_attribute
if _was_gc_enabled:
    gc.enable()
