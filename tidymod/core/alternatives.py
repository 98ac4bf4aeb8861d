"""What to use instead of each function and engine of R's tidymodels packages that tidymod lacks.

The error messages and the table in docs/alternatives.md come from this list.
"""

from typing import NamedTuple


class Alternative(NamedTuple):
    """The advice for a family of R names. In `advice`, backticks mark exports and quotes mark engines."""

    family: str
    advice: str
    functions: str = ""  # separated by spaces
    engines: str = ""  # separated by spaces; "model/engine" applies to one model type only


ALTERNATIVES = (
    Alternative(
        "C5.0",
        'Use `decision_tree` or `bag_tree` with "rpart", `boost_tree` with "xgboost", or `rule_fit`.',
        "C5_rules",
        "C5.0",
    ),
    Alternative(
        "H2O",
        "Use the model's default engine. For an automatic search, run `workflow_map` on a `workflow_set` and "
        "combine the results with `stacks`.",
        "auto_ml h2o_start h2o_end",
        "h2o h2o_gbm",
    ),
    Alternative(
        "Spark",
        "Use the model's default engine on data in memory. `set_workers` runs resamples in parallel.",
        engines="spark",
    ),
    Alternative(
        "BART", 'Use `boost_tree` with "xgboost", and `int_conformal_split` for intervals.', "bart", "dbarts"
    ),
    Alternative(
        "Oblique and conditional trees",
        'Use `rand_forest` with "ranger", or `decision_tree` with "rpart".',
        engines="aorsf partykit",
    ),
    Alternative(
        "Other forests and boosters",
        'Use `rand_forest` with "ranger", which also fits censored outcomes, or `boost_tree` with "xgboost".',
        engines="grf randomForestSRC mboost",
    ),
    Alternative(
        "Flexible parametric survival",
        'Use `survival_reg` or `proportional_hazards` with "survival".',
        engines="flexsurv flexsurvspline",
    ),
    Alternative(
        "Regularized discriminants",
        'Use `discrim_regularized` with "klaR".',
        engines="mda sda sparsediscrim",
    ),
    Alternative(
        "Correlated errors",
        'Use `linear_reg` with "lmer" for random effects, or with "gee" for a correlation structure.',
        engines="lme gls linear_reg/glmer",
    ),
    Alternative("Hurdle models", 'Use `poisson_reg` with "zeroinfl".', engines="hurdle"),
    Alternative(
        "Other neural networks",
        'Use the model with "brulee", whose `hidden_units` can be a list.',
        engines="brulee_two_layer logistic_reg/keras multinom_reg/keras",
    ),
    Alternative("liquidSVM", 'Use `svm_rbf` with "kernlab".', engines="liquidSVM"),
    Alternative(
        "Other clustering methods",
        'Use `k_means` or `hier_clust` with "stats".',
        engines="ClusterR clustMixType k_means/klaR",
    ),
    Alternative(
        "modeltime",
        "Forecast with a regression model on `step_date`, `step_lag` and `step_harmonic`, and assess it with "
        "`sliding_period`. statsmodels has ARIMA and exponential smoothing.",
        "arima_reg arima_boost exp_smoothing prophet_reg prophet_boost seasonal_reg nnetar_reg "
        "modeltime_table modeltime_calibrate modeltime_forecast modeltime_accuracy modeltime_refit "
        "time_series_split time_series_cv step_timeseries_signature",
    ),
    Alternative(
        "Model shorthands",
        "Use `null_model`, `bag_tree` or `glm`. A binomial formula takes cbind(successes, failures).",
        "nullmodel bagger control_bag glm_grouped",
    ),
    Alternative(
        "Prediction by type",
        "Use `predict` with its type argument.",
        "predict_numeric predict_confint predict_predint predict_raw predict_survival predict_time "
        "predict_linear_pred predict_cluster",
    ),
    Alternative(
        "Lemmas and parts of speech",
        "Use `step_stem` and `step_stopwords`, or give `step_tokenize` your own tokenizer function.",
        "step_lemma step_pos_filter",
    ),
    Alternative(
        "Subword tokens",
        "Give `step_tokenize` your own tokenizer function.",
        "step_tokenize_bpe step_tokenize_sentencepiece step_tokenize_wordpiece",
    ),
    Alternative("Topic models", "Use `step_tf` and then `step_nnmf_sparse`.", "step_lda"),
    Alternative(
        "Supervised encodings",
        "Use `step_lencode_mixed` or `step_woe` for factors, and `step_discretize_cart` for numbers.",
        "step_embed embed_control add_woe step_discretize_xgb",
    ),
    Alternative("Bayesian sparse PCA", "Use `step_pca_sparse`.", "step_pca_sparse_bayes"),
    Alternative(
        "Scaling",
        "Use `step_range` to scale each column, or `step_spatialsign` to give each row unit length.",
        "step_minmax step_unit_normalize",
    ),
    Alternative("Time differences", "Subtract the dates in `step_mutate`.", "step_difftime"),
    Alternative("Binning a vector", "Use `step_discretize`, or `ntile` in `mutate`.", "discretize"),
    Alternative(
        "Other oversampling",
        "Use `step_smote`, `step_smotenc`, `step_bsmote`, `step_adasyn` or `step_rose` in a recipe. For a "
        "numeric outcome, give rare values `importance_weights`.",
        "step_kmeans_smote step_svmsmote step_smoten step_smogn smote smotenc smoten bsmote adasyn "
        "kmeans_smote svmsmote smogn",
    ),
    Alternative(
        "Other undersampling",
        "Use `step_tomek`, `step_nearmiss` or `step_downsample` in a recipe.",
        "step_cluster_centroids step_cnn step_enn step_instance_hardness step_ncl step_oss nearmiss tomek",
    ),
    Alternative(
        "Filter scores",
        "Give the score's name to `step_predictor_best`, `step_predictor_retain` or "
        "`step_predictor_desirability`, and read the scores with `tidy`.",
        "score_aov_fstat score_aov_pval score_cor_pearson score_cor_spearman score_gain_ratio score_imp_rf "
        "score_info_gain score_roc_auc score_sym_uncert score_xtab_pval_chisq score_xtab_pval_fisher "
        "arrange_score bind_scores fill_safe_value fill_safe_values rank_best_score_dense "
        "rank_best_score_min show_best_score_cutoff show_best_score_dual show_best_score_num "
        "show_best_score_prop show_best_desirability_num show_best_desirability_prop",
    ),
    Alternative(
        "Importance",
        "Use `vi` or `model_parts`.",
        "importance_perm var_imp nnet_imp_garson score_imp_rf_conditional score_imp_rf_oblique",
    ),
    Alternative(
        "Other desirabilities",
        "Compute the desirability in `mutate`, and combine it with `d_overall`.",
        "d_category d_custom",
    ),
    Alternative(
        "Other spatial resamples",
        "Use `spatial_block_cv` or `spatial_clustering_cv` with a buffer, or `group_vfold_cv` by location.",
        "spatial_buffer_vfold_cv spatial_leave_location_out_cv spatial_nndm_cv",
    ),
    Alternative("caret's resamples", "Use `make_splits` and `manual_rset`.", "caret2rsample rsample2caret"),
    Alternative(
        "A recipe for each resample",
        "Use `fit_resamples`, or call `prep` on the `analysis` rows of each split.",
        "prepper",
    ),
    Alternative(
        "Full conformal intervals",
        "Use `int_conformal_cv` or `int_conformal_split`.",
        "int_conformal_full control_conformal_full",
    ),
    Alternative(
        "Adjusted predictions",
        "Use `make_class_pred` or `make_two_class_pred` for classes, and `adjust_numeric_range` for numbers.",
        "append_class_pred as_class_pred bound_prediction",
    ),
    Alternative(
        "Other applicability domains", "Use `apd_pca` or `apd_hat_values`.", "apd_isolation apd_similarity"
    ),
    Alternative(
        "Deprecated inference",
        "Use `observe` for a statistic, and `get_confidence_interval` for an interval.",
        "t_stat chisq_stat conf_int",
    ),
    Alternative(
        "Other correlation tools",
        "Use `focus`, `stretch`, `pivot_wider` or pandas' methods on the result of `correlate`.",
        "as_cordf as_matrix colpair_map dice first_col focus_if pair_n retract",
    ),
    Alternative(
        "Controls of one fit",
        "Call `fit` without a control object. `control_grid` controls a search, also of clusters.",
        "control_parsnip fit_control control_workflow control_cluster",
    ),
    Alternative(
        "Workflow set annotations",
        "Use `option_add` for options and parameters, and keep comments in a dict by workflow id.",
        "comment_add comment_get comment_print comment_reset option_add_parameters option_list",
    ),
    Alternative(
        "Inspecting a specification",
        "Use `translate`, `show_engines` or `extract_parameter_set_dials`, and `tidy` for a recipe's steps.",
        "show_model_info tunable tune_args detect_step fully_trained",
    ),
    Alternative("Timing", "Time the call of `fit` with Python's time module.", "extract_fit_time"),
    Alternative(
        "Trimming a fit",
        "Use `butcher` or `save_model`.",
        "axe_call axe_ctrl axe_data axe_env axe_fitted weigh",
    ),
    Alternative(
        "Design matrices",
        "Use `prep` and `bake` on a `recipe`, or `extract_mold` on a fitted workflow.",
        "mold forge model_frame model_matrix contr_one_hot update_blueprint",
    ),
    Alternative(
        "Writing extensions",
        "Use `model_type` and `register_engine` for a model, and `Step` and `step` for a recipe step.",
        "set_new_model set_model_mode set_model_engine set_model_arg set_dependency set_fit set_pred "
        "set_encoding add_step add_check recipes_eval_select",
    ),
    Alternative(
        "Package management",
        "Remove the call. A star import from tidymod provides every function, and a missing optional library "
        "raises an error with its installation command.",
        "tidymodels_prefer tidymodels_conflicts tidymodels_packages tidymodels_update required_pkgs pkg_deps",
    ),
)
