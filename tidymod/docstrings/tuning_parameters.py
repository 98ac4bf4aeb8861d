"""The docstrings of the built-in tuning parameters, which `grids/catalog.py` refers to by name."""

PARAMETER_DOCSTRINGS = {
    "batch_size": """Tuning parameter for the number of rows in each gradient descent batch.

Smaller batches give noisier updates, and more of them in each epoch.
{grids.not_a_default}

{grids.log2_range}

Examples
--------
>>> batch_size()
Batch Size (quantitative)
Transformer: log-2
Range (transformed scale): [2, 7]
>>> value_seq(batch_size(), 3)
array([  4,  22, 128])
""",
    "committees": """Tuning parameter for the number of rule-based models in a Cubist ensemble.

Each model after the first corrects the errors of the one before it, much as in boosting. It is the
default parameter for `cubist_rules`.

{grids.linear_range}

Examples
--------
>>> committees()
# Committees (quantitative)
Range: [1, 100]
>>> value_seq(committees(), 3)
array([  1,  50, 100])
""",
    "deg_free": """Tuning parameter for the degrees of freedom of a flexible term.

More degrees of freedom allow a more flexible curve. The spline steps use `spline_degree` instead.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> deg_free()
Degrees of Freedom (quantitative)
Range: [1, 5]
>>> value_seq(deg_free(), 3)
array([1, 3, 5])
""",
    "degree_int": """Tuning parameter for the integer degree of a polynomial.

A degree of 1 is linear, 2 is quadratic and 3 is cubic. It is the default parameter for `degree` in
`step_poly` and, with their own ranges, in `step_poly_bernstein`, `step_bs` and the `step_spline_*` steps.

{grids.linear_range}

Examples
--------
>>> degree_int()
Polynomial Degree (quantitative)
Range: [1, 3]
>>> value_seq(degree_int(), 3)
array([1, 2, 3])
""",
    "epochs": """Tuning parameter for the number of training iterations.

An epoch is one pass through the training rows. Too many epochs can overfit. It is the default parameter
for `mlp` and, from 100 to 700, `step_umap`.

{grids.linear_range}

Examples
--------
>>> epochs()
# Epochs (quantitative)
Range: [10, 1000]
>>> value_seq(epochs(), 3)
array([  10,  505, 1000])
""",
    "hidden_units": """Tuning parameter for the number of units in a neural network's hidden layer.

More units allow a more flexible function of the predictors. It is the default parameter for `mlp`.

{grids.linear_range}

Examples
--------
>>> hidden_units()
# Hidden Units (quantitative)
Range: [1, 10]
>>> value_seq(hidden_units(), 3)
array([ 1,  5, 10])
""",
    "hidden_units_2": """Tuning parameter for the number of units in a neural network's second hidden layer.

Its name in a grid is "hidden_units", unless a parameter set gives it another id.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> hidden_units_2()
# Hidden Units Layer 2 (quantitative)
Range: [1, 10]
>>> value_seq(hidden_units_2(), 3)
array([ 1,  5, 10])
""",
    "max_nodes": """Tuning parameter for the maximum number of terminal nodes in a tree.

It limits the size of each tree in a forest.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> max_nodes()
Maximum Number of Terminal Nodes (quantitative)
Range: [100, 10000]
>>> value_seq(max_nodes(), 3)
array([  100,  5050, 10000])
""",
    "max_num_terms": """Tuning parameter for the maximum number of MARS terms before pruning.

It limits the forward pass, whereas `num_terms` limits the terms that remain after pruning. It is the
default parameter for the argument `nk` of the earth engine.

{grids.linear_range}

Examples
--------
>>> max_num_terms()
Maximum Number of Terms (quantitative)
Range: [20, 200]
>>> value_seq(max_num_terms(), 3)
array([ 20, 110, 200])
""",
    "max_rules": """Tuning parameter for the maximum number of rules in a Cubist model.

Each rule selects a subset of the rows and has its own linear model. It is the default parameter for
`cubist_rules`, with the range [1, 500].

{grids.linear_range}

Examples
--------
>>> max_rules()
Maximum Number of Rules (quantitative)
Range: [1, 100]
>>> value_seq(max_rules(), 3)
array([  1,  50, 100])
""",
    "max_times": """Tuning parameter for the maximum frequency of a retained token.

Tokens that occur more often are removed from a text.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> max_times()
Maximum Token Frequency (quantitative)
Range: [1, 100000]
>>> value_seq(max_times(), 3)
array([     1,  50000, 100000])
""",
    "max_tokens": """Tuning parameter for the number of retained tokens.

Only that many of the most frequent tokens in a text are retained.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> max_tokens()
# Retained Tokens (quantitative)
Range: [0, 1000]
>>> value_seq(max_tokens(), 3)
array([   0,  500, 1000])
""",
    "min_n": """Tuning parameter for the minimum number of rows that a tree node needs to be split.

Larger values give smaller trees. `finalize` sets an unknown upper bound to a third of the rows. It is the
default parameter for `decision_tree`, `bag_tree`, `rand_forest` and `boost_tree`.

{grids.linear_range}

Examples
--------
>>> min_n()
Minimal Node Size (quantitative)
Range: [2, 40]
>>> value_seq(min_n(), 3)
array([ 2, 21, 40])
""",
    "min_times": """Tuning parameter for the minimum frequency of a retained token.

Tokens that occur less often are removed from a text.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> min_times()
Minimum Token Frequency (quantitative)
Range: [0, 1000]
>>> value_seq(min_times(), 3)
array([   0,  500, 1000])
""",
    "min_unique": """Tuning parameter for the minimum number of distinct values for each bin.

A column with too few distinct values is not discretized. It is the default parameter for
`step_discretize`.

{grids.linear_range}

Examples
--------
>>> min_unique()
Unique Value Threshold (quantitative)
Range: [5, 15]
>>> value_seq(min_unique(), 3)
array([ 5, 10, 15])
""",
    "mtry": """Tuning parameter for the number of predictors that are sampled at each split.

Smaller values make the trees of an ensemble less correlated. The upper bound is unknown until `finalize`
sets it to the number of predictors. It is the default parameter for `rand_forest` and `boost_tree`.

{grids.linear_range}

Examples
--------
>>> mtry()
# Randomly Selected Predictors (quantitative)
Range: [1, ?]
>>> finalize(mtry(), load_data("mtcars") >> select(-_.mpg))
# Randomly Selected Predictors (quantitative)
Range: [1, 10]
""",
    "mtry_long": """Tuning parameter for the number of sampled predictors, on a logarithmic scale.

It replaces `mtry` where there are very many predictors, and its name in a grid is "mtry". The upper bound
is unknown until `finalize` sets it from the number of predictors.
{grids.not_a_default}

{grids.log10_range}

Examples
--------
>>> mtry_long()
# Randomly Selected Predictors (quantitative)
Transformer: log-10
Range (transformed scale): [0, ?]
>>> finalize(mtry_long(), load_data("mtcars") >> select(-_.mpg))
# Randomly Selected Predictors (quantitative)
Transformer: log-10
Range (transformed scale): [0, 1]
""",
    "neighbors": """Tuning parameter for the number of nearest neighbors.

More neighbors give smoother predictions. It is the default parameter for `step_impute_knn` and
`step_smote` and, with their own ranges, `nearest_neighbor`, `cubist_rules`, `step_isomap` and
`step_umap`.

{grids.linear_range}

Examples
--------
>>> neighbors()
# Nearest Neighbors (quantitative)
Range: [1, 10]
>>> value_seq(neighbors(), 3)
array([ 1,  5, 10])
""",
    "num_breaks": """Tuning parameter for the number of bins of a discretized column.

More bins retain more of the column's information. It is the default parameter for `step_discretize`.

{grids.linear_range}

Examples
--------
>>> num_breaks()
Number of Cut Points (quantitative)
Range: [2, 10]
>>> value_seq(num_breaks(), 3)
array([ 2,  6, 10])
""",
    "num_clusters": """Tuning parameter for the number of clusters.

It is the default parameter for `k_means` and `hier_clust`.

{grids.linear_range}

Examples
--------
>>> num_clusters()
# Clusters (quantitative)
Range: [1, 10]
>>> value_seq(num_clusters(), 3)
array([ 1,  5, 10])
""",
    "num_comp": """Tuning parameter for the number of extracted components.

The upper bound is unknown until `finalize` sets it to the number of predictors. It is the default
parameter for `step_pca`, `step_pls`, `step_ica`, `step_nnmf_sparse` and the kernel PCA steps, where its
range is 1 to 4, and for `step_umap`, where it is 1 to 10.

{grids.linear_range}

Examples
--------
>>> num_comp()
# Components (quantitative)
Range: [1, ?]
>>> finalize(num_comp(), load_data("mtcars") >> select(-_.mpg))
# Components (quantitative)
Range: [1, 10]
""",
    "num_hash": """Tuning parameter for the number of columns made by feature hashing.

More columns give fewer collisions between levels. It is the default parameter for `num_terms` in
`step_dummy_hash`.

{grids.log2_range}

Examples
--------
>>> num_hash()
# Hash Features (quantitative)
Transformer: log-2
Range (transformed scale): [8, 12]
>>> value_seq(num_hash(), 3)
array([ 256, 1024, 4096])
""",
    "num_knots": """Tuning parameter for the number of knots of a spline.

More knots allow a more flexible curve.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> num_knots()
Number of knots (quantitative)
Range: [0, 5]
>>> value_seq(num_knots(), 3)
array([0, 2, 5])
""",
    "num_leaves": """Tuning parameter for the maximum number of leaves in a boosted tree.

It limits a tree's size without limiting its depth. It is the default parameter for the argument
`num_leaves` of the lightgbm engine.

{grids.linear_range}

Examples
--------
>>> num_leaves()
Number of Leaves (quantitative)
Range: [5, 100]
>>> value_seq(num_leaves(), 3)
array([  5,  52, 100])
""",
    "num_random_splits": """
Tuning parameter for the number of random split points for each candidate predictor.

It applies to extremely randomized trees, which have `splitrule="extratrees"`. It is the default parameter
for the argument `num_random_splits` of the ranger engine.

{grids.linear_range}

Examples
--------
>>> num_random_splits()
Number of Random Splits (quantitative)
Range: [1, 15]
>>> value_seq(num_random_splits(), 3)
array([ 1,  8, 15])
""",
    "num_runs": """Tuning parameter for the number of runs of a randomized algorithm.

Each run starts from other random values, as in a non-negative matrix factorization.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> num_runs()
Number of Computation Runs (quantitative)
Range: [1, 10]
>>> value_seq(num_runs(), 3)
array([ 1,  5, 10])
""",
    "num_terms": """Tuning parameter for the number of terms that a model or step retains.

The upper bound is unknown until `finalize` sets it to the number of predictors. It is the default
parameter for `discrim_flexible` and, with their own ranges, `mars` and `step_isomap`.

{grids.linear_range}

Examples
--------
>>> num_terms()
# Model Terms (quantitative)
Range: [1, ?]
>>> finalize(num_terms(), load_data("mtcars") >> select(-_.mpg))
# Model Terms (quantitative)
Range: [1, 10]
""",
    "num_tokens": """Tuning parameter for the number of tokens in an n-gram.

A value of 1 gives single tokens, and 2 gives adjacent pairs.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> num_tokens()
Number of tokens (quantitative)
Range: [1, 3]
>>> value_seq(num_tokens(), 3)
array([1, 2, 3])
""",
    "prod_degree": """Tuning parameter for the highest degree of interaction between predictors.

A degree of 1 gives an additive model, and 2 allows products of two terms. It is the default parameter for
`mars`, `discrim_flexible` and, from 1 to 3, `degree` in `svm_poly`.

{grids.linear_range}

Examples
--------
>>> prod_degree()
Degree of Interaction (quantitative)
Range: [1, 2]
>>> value_seq(prod_degree(), 3)
array([1, 2])
""",
    "rate_step_size": """Tuning parameter for half the length of a cyclic learning rate schedule.

It is the number of epochs in which the rate rises from its minimum to its maximum.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> rate_step_size()
Half-Size of Cycle (quantitative)
Range: [2, 20]
>>> value_seq(rate_step_size(), 3)
array([ 2, 11, 20])
""",
    "rate_steps": """Tuning parameter for the number of epochs between reductions of the learning rate.

It applies to a schedule that reduces the rate in steps.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> rate_steps()
Epochs Until Reduction (quantitative)
Range: [2, 10]
>>> value_seq(rate_steps(), 3)
array([ 2,  6, 10])
""",
    "rule_bands": """Tuning parameter for the number of bands into which C5.0 groups its rules.

The rules are first sorted by their effect on the error rate.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> rule_bands()
Number of Rule Bands (quantitative)
Range: [2, 500]
>>> value_seq(rule_bands(), 3)
array([  2, 251, 500])
""",
    "sample_size": """Tuning parameter for the number of rows that are sampled for each tree.

Both bounds are unknown until `finalize` sets them to 10% and 50% of the rows. The engines of `boost_tree`
take a proportion, so they use `sample_prop`.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> sample_size()
# Observations Sampled (quantitative)
Range: [?, ?]
>>> finalize(sample_size(), load_data("mtcars") >> select(-_.mpg))
# Observations Sampled (quantitative)
Range: [3, 16]
""",
    "spline_degree": """Tuning parameter for the degrees of freedom of a spline.

More degrees of freedom give more basis columns and a more flexible curve. It is the default parameter for
`deg_free` in `step_ns`, `step_bs` and the `step_spline_*` steps, where its upper bound is 15.

{grids.linear_range}

Examples
--------
>>> spline_degree()
Spline Degrees of Freedom (quantitative)
Range: [1, 10]
>>> value_seq(spline_degree(), 3)
array([ 1,  5, 10])
""",
    "stop_iter": """Tuning parameter for the number of iterations without improvement before training stops.

Smaller values stop training sooner. It is the default parameter for `boost_tree`.

{grids.linear_range}

Examples
--------
>>> stop_iter()
# Iterations Before Stopping (quantitative)
Range: [3, 20]
>>> value_seq(stop_iter(), 3)
array([ 3, 11, 20])
""",
    "tree_depth": """Tuning parameter for the maximum depth of a tree.

A depth of 1 allows one split. Deeper trees represent interactions between more predictors. It is the
default parameter for `decision_tree`, `bag_tree` and `boost_tree`.

{grids.linear_range}

Examples
--------
>>> tree_depth()
Tree Depth (quantitative)
Range: [1, 15]
>>> value_seq(tree_depth(), 3)
array([ 1,  8, 15])
""",
    "trees": """Tuning parameter for the number of trees in an ensemble.

More trees make a forest more stable, whereas too many boosted trees can overfit. It is the default
parameter for `rand_forest`, `boost_tree` and, from 5 to 25, `step_impute_bag`.

{grids.linear_range}

Examples
--------
>>> trees()
# Trees (quantitative)
Range: [1, 2000]
>>> value_seq(trees(), 3)
array([   1, 1000, 2000])
""",
    "vocabulary_size": """Tuning parameter for the number of distinct tokens in a subword vocabulary.

A larger vocabulary splits words into fewer pieces.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> vocabulary_size()
# Unique Tokens in Vocabulary (quantitative)
Range: [1000, 32000]
>>> value_seq(vocabulary_size(), 3)
array([ 1000, 16500, 32000])
""",
    "window_size": """Tuning parameter for the number of rows in a moving window.

Wider windows give smoother values. It is the default parameter for `size` in `step_window` and `window`
in `step_impute_roll`.

{grids.linear_range}

Examples
--------
>>> window_size()
Window Size (quantitative)
Range: [3, 11]
>>> value_seq(window_size(), 3)
array([ 3,  7, 11])
""",
    "adjust_deg_free": """Tuning parameter for the multiplier of a smoother's penalty on degrees of freedom.

It adjusts the smoothness of the terms of a generalized additive model.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> adjust_deg_free()
Smoothness Adjustment (quantitative)
Range: [0.25, 4]
>>> value_seq(adjust_deg_free(), 3)
array([0.25 , 2.125, 4.   ])
""",
    "buffer": """Tuning parameter for the half-width of an equivocal zone.

A probability within this distance of the threshold gives an equivocal class prediction. It is the default
parameter for `value` in `adjust_equivocal_zone`.

{grids.linear_range}

Examples
--------
>>> buffer()
buffer (quantitative)
Range: [0, 0.5]
>>> value_seq(buffer(), 3)
array([0.  , 0.25, 0.5 ])
""",
    "class_cost": """Tuning parameter for the relative cost of misclassifying the first class.

A value of 1 gives both kinds of error the same cost. It is the default parameter for `bag_tree`.

{grids.linear_range}

Examples
--------
>>> class_cost()
Class Cost (quantitative)
Range: [0, 5]
>>> value_seq(class_cost(), 3)
array([0. , 2.5, 5. ])
""",
    "class_weights": """Tuning parameter for the weight of the minority class.

Larger values make a model give more weight to errors in the less frequent class.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> class_weights()
Minority Class Weight (quantitative)
Range: [1, 10]
>>> value_seq(class_weights(), 3)
array([ 1. ,  5.5, 10. ])
""",
    "conditional_min_criterion": """
Tuning parameter for the criterion that a conditional inference tree needs for a split.

The criterion is one minus the p-value of the split's test, so larger values give smaller trees. The
default range starts at 0.8.
{grids.not_a_default}

{grids.logit_range}

Examples
--------
>>> conditional_min_criterion()
Value Needed for Split (quantitative)
Transformer: prob-logis
Range (transformed scale): [1.386294, 15]
>>> grid_regular(conditional_min_criterion(), levels=2)
   conditional_min_criterion
0                        0.8
1                        1.0
""",
    "confidence_factor": """Tuning parameter for the confidence factor with which C5.0 prunes a tree.

Smaller values prune more.
{grids.not_a_default}

{grids.log10_range}

Examples
--------
>>> confidence_factor()
Confidence Factor for Splitting (quantitative)
Transformer: log-10
Range (transformed scale): [-1, 0]
>>> grid_regular(confidence_factor(), levels=2)
   confidence_factor
0                0.1
1                1.0
""",
    "cost": """Tuning parameter for the cost of a margin violation in a support vector machine.

Larger values fit the training rows more closely. It is the default parameter for `svm_linear`, `svm_poly`
and `svm_rbf`.

{grids.log2_range}

Examples
--------
>>> cost()
Cost (quantitative)
Transformer: log-2
Range (transformed scale): [-10, 5]
>>> grid_regular(cost(), levels=2)
        cost
0   0.000977
1  32.000000
""",
    "cost_complexity": """Tuning parameter for the penalty on the size of a tree.

A split is retained only if it reduces the relative error by this much, so larger values give smaller
trees. It is the default parameter for `decision_tree` and `bag_tree`.

{grids.log10_range}

Examples
--------
>>> cost_complexity()
Cost-Complexity Parameter (quantitative)
Transformer: log-10
Range (transformed scale): [-10, -1]
>>> grid_regular(cost_complexity(), levels=2)
   cost_complexity
0     1.000000e-10
1     1.000000e-01
""",
    "degree": """Tuning parameter for the degree of a polynomial, which may be fractional.

Use `degree_int` where the degree must be an integer. It is the default parameter for `step_kpca_poly`.

{grids.linear_range}

Examples
--------
>>> degree()
Polynomial Degree (quantitative)
Range: [1, 3]
>>> value_seq(degree(), 3)
array([1., 2., 3.])
""",
    "dist_power": """Tuning parameter for the exponent of the Minkowski distance.

An exponent of 1 gives the Manhattan distance, and 2 gives the Euclidean distance. It is the default
parameter for `nearest_neighbor`, where its range is 0.1 to 2.

{grids.linear_range}

Examples
--------
>>> dist_power()
Minkowski Distance Order (quantitative)
Range: [1, 2]
>>> value_seq(dist_power(), 3)
array([1. , 1.5, 2. ])
""",
    "dropout": """
Tuning parameter for the proportion of a neural network's units that are dropped at each update.

Larger values regularize more. The upper bound is excluded. It is the default parameter for `mlp`.

{grids.linear_range}

Examples
--------
>>> dropout()
Dropout Rate (quantitative)
Range: [0, 1)
>>> value_validate(dropout(), [0, 1])
array([ True, False])
""",
    "extrapolation": """Tuning parameter for how far Cubist may extrapolate beyond the training outcomes.

It is a percentage of the range of the outcome. It is the default parameter for the argument
`extrapolation` of the Cubist engine.

{grids.linear_range}

Examples
--------
>>> extrapolation()
Percent Allowable Extrapolation (quantitative)
Range: [1, 110]
>>> value_seq(extrapolation(), 3)
array([  1. ,  55.5, 110. ])
""",
    "frac_common_cov": """
Tuning parameter for the weight of the pooled covariance matrix in discriminant analysis.

A value of 0 gives each class its own covariance matrix, and 1 gives all classes the pooled one. It is the
default parameter for `discrim_regularized`.

{grids.linear_range}

Examples
--------
>>> frac_common_cov()
Fraction of the Common Covariance Matrix (quantitative)
Range: [0, 1]
>>> value_seq(frac_common_cov(), 3)
array([0. , 0.5, 1. ])
""",
    "frac_identity": """Tuning parameter for the weight of the identity matrix in discriminant analysis.

Larger values shrink the covariance matrices toward a multiple of the identity matrix. It is the default
parameter for `discrim_regularized`.

{grids.linear_range}

Examples
--------
>>> frac_identity()
Fraction of the Identity Matrix (quantitative)
Range: [0, 1]
>>> value_seq(frac_identity(), 3)
array([0. , 0.5, 1. ])
""",
    "freq_cut": """Tuning parameter for the frequency ratio above which a column has near-zero variance.

The ratio is the count of the most frequent value divided by that of the second. It is the default
parameter for `step_nzv`.

{grids.linear_range}

Examples
--------
>>> freq_cut()
Frequency Distribution Ratio (quantitative)
Range: [5, 25]
>>> value_seq(freq_cut(), 3)
array([ 5., 15., 25.])
""",
    "harmonic_frequency": """Tuning parameter for the frequency of sine and cosine features.

It is the number of oscillations in each cycle. It is the default parameter for `frequency` in
`step_harmonic`.

{grids.linear_range}

Examples
--------
>>> harmonic_frequency()
Harmonic Frequency (quantitative)
Range: [0.01, 1]
>>> value_seq(harmonic_frequency(), 3)
array([0.01 , 0.505, 1.   ])
""",
    "kernel_offset": """Tuning parameter for the constant in a polynomial kernel.

It is added to the scaled inner product before the power is taken. It is the default parameter for
`offset` in `step_kpca_poly`.

{grids.linear_range}

Examples
--------
>>> kernel_offset()
Offset (quantitative)
Range: [0, 2]
>>> value_seq(kernel_offset(), 3)
array([0., 1., 2.])
""",
    "Laplace": """Tuning parameter for the count that is added to each cell of a naive Bayes frequency table.

A positive value keeps a level that a class lacks from having probability zero. It is the default
parameter for `naive_Bayes`.

{grids.linear_range}

Examples
--------
>>> Laplace()
Laplace Correction (quantitative)
Range: [0, 3]
>>> value_seq(Laplace(), 3)
array([0. , 1.5, 3. ])
""",
    "learn_rate": """Tuning parameter for the step size of an iterative fit.

Smaller values need more iterations, and often generalize better. It is the default parameter for
`boost_tree`, `mlp` and `step_umap`; the engines of `boost_tree` use the range [-3, -0.5].

{grids.log10_range}

Examples
--------
>>> learn_rate()
Learning Rate (quantitative)
Transformer: log-10
Range (transformed scale): [-10, -1]
>>> grid_regular(learn_rate(), levels=2)
     learn_rate
0  1.000000e-10
1  1.000000e-01
""",
    "loss_reduction": """Tuning parameter for the minimum reduction in loss that a split needs.

Larger values give smaller trees. It is the default parameter for `boost_tree`.

{grids.log10_range}

Examples
--------
>>> loss_reduction()
Minimum Loss Reduction (quantitative)
Transformer: log-10
Range (transformed scale): [-10, 1.5]
>>> grid_regular(loss_reduction(), levels=2)
   loss_reduction
0    1.000000e-10
1    3.162278e+01
""",
    "lower_limit": """Tuning parameter for the lower limit of numeric predictions.

Its default range is infinite, so a grid needs a finite `range`. Both bounds are excluded. It is the
default parameter for `adjust_numeric_range`.

{grids.linear_range}

Examples
--------
>>> lower_limit()
Lower Limit (quantitative)
Range: (-inf, inf)
>>> lower_limit([0, 10])
Lower Limit (quantitative)
Range: (0, 10)
""",
    "lower_quantile": """
Tuning parameter for the lowest quantile of a predictor that is considered for a split.

It applies to trees that split by maximally selected rank statistics.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> lower_quantile()
Lower Distribution Quantile (quantitative)
Range: [0, 1]
>>> value_seq(lower_quantile(), 3)
array([0. , 0.5, 1. ])
""",
    "min_dist": """Tuning parameter for the minimum distance between points in a UMAP embedding.

Smaller values give more compact clusters. It is the default parameter for `step_umap`, where its range is
[-4, -0.69897].

{grids.log10_range}

Examples
--------
>>> min_dist()
Min Distance between Points (quantitative)
Transformer: log-10
Range (transformed scale): [-4, 0]
>>> grid_regular(min_dist(), levels=2)
   min_dist
0    0.0001
1    1.0000
""",
    "mixture": """Tuning parameter for the proportion of the lasso penalty in an elastic net.

A value of 0 gives ridge regression, and 1 gives the lasso. It is the default parameter for `linear_reg`,
`logistic_reg`, `multinom_reg` and `poisson_reg`; the glmnet engine of the first three starts its range at
0.05.

{grids.linear_range}

Examples
--------
>>> mixture()
Proportion of Lasso Penalty (quantitative)
Range: [0, 1]
>>> value_seq(mixture(), 3)
array([0. , 0.5, 1. ])
""",
    "momentum": """Tuning parameter for the momentum of gradient descent.

It is the fraction of the previous update that is added to the next.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> momentum()
Gradient Descent Momentum (quantitative)
Range: [0, 1]
>>> value_seq(momentum(), 3)
array([0. , 0.5, 1. ])
""",
    "mtry_prop": """Tuning parameter for the proportion of predictors that are sampled at each split.

Unlike that of `mtry`, its range does not depend on the data.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> mtry_prop()
Proportion Randomly Selected Predictors (quantitative)
Range: [0.1, 1]
>>> value_seq(mtry_prop(), 3)
array([0.1 , 0.55, 1.  ])
""",
    "over_ratio": """Tuning parameter for the size of the up-sampled classes relative to the largest class.

A value of 1 gives all classes the same size. It is the default parameter for `step_upsample` and
`step_smote`.

{grids.linear_range}

Examples
--------
>>> over_ratio()
Over-Sampling Ratio (quantitative)
Range: [0.8, 1.2]
>>> value_seq(over_ratio(), 3)
array([0.8, 1. , 1.2])
""",
    "penalty": """Tuning parameter for the amount of regularization.

Larger values shrink the coefficients more. It is the default parameter for `linear_reg`, `logistic_reg`,
`multinom_reg`, `poisson_reg`, `mlp`, `discrim_linear` and `step_nnmf_sparse`.

{grids.log10_range}

Examples
--------
>>> penalty()
Amount of Regularization (quantitative)
Transformer: log-10
Range (transformed scale): [-10, 0]
>>> grid_regular(penalty(), levels=2)
        penalty
0  1.000000e-10
1  1.000000e+00
""",
    "penalty_L1": """Tuning parameter for the penalty on the absolute values of a boosted tree's leaf weights.

Larger values set more of the weights to zero. It is the default parameter for the argument `alpha` of the
xgboost engine.

{grids.log10_range}

Examples
--------
>>> penalty_L1()
Amount of L1 Regularization (quantitative)
Transformer: log-10
Range (transformed scale): [-10, 1]
>>> grid_regular(penalty_L1(), levels=2)
     penalty_L1
0  1.000000e-10
1  1.000000e+01
""",
    "penalty_L2": """Tuning parameter for the penalty on the squares of a boosted tree's leaf weights.

Larger values shrink the weights more. It is the default parameter for the argument `lambda_` of the
xgboost engine.

{grids.log10_range}

Examples
--------
>>> penalty_L2()
Amount of L2 Regularization (quantitative)
Transformer: log-10
Range (transformed scale): [-10, 1]
>>> grid_regular(penalty_L2(), levels=2)
     penalty_L2
0  1.000000e-10
1  1.000000e+01
""",
    "predictor_prop": """Tuning parameter for the proportion of predictors that each sparse component may use.

A value of 1 gives components without sparsity. The lower bound is excluded. It is the default parameter
for `step_pls`.

{grids.linear_range}

Examples
--------
>>> predictor_prop()
Proportion of Predictors (quantitative)
Range: (0, 1]
>>> value_validate(predictor_prop(), [0, 1])
array([False,  True])
""",
    "prior_mixture_threshold": """
Tuning parameter for the prior probability that a sparse PCA loading is nonzero.

Smaller values give sparser loadings. The upper bound is excluded.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> prior_mixture_threshold()
Threshold for Mixture Prior (quantitative)
Range: [0, 1)
>>> value_validate(prior_mixture_threshold(), [0, 1])
array([ True, False])
""",
    "prior_outcome_range": """
Tuning parameter for the width of the prior on the leaf values in Bayesian additive regression trees.

It is the number of prior standard deviations in half of the outcome's range. The lower bound is excluded.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> prior_outcome_range()
Prior for Outcome Range (quantitative)
Range: (0, 5]
>>> value_validate(prior_outcome_range(), [0, 5])
array([False,  True])
""",
    "prior_slab_dispersion": """Tuning parameter for the dispersion of the slab in a spike-and-slab prior.

It controls the shrinkage of the nonzero loadings in Bayesian sparse PCA.
{grids.not_a_default}

{grids.log10_range}

Examples
--------
>>> prior_slab_dispersion()
Dispersion of Slab Prior (quantitative)
Transformer: log-10
Range (transformed scale): [-0.5, 0.4771213]
>>> grid_regular(prior_slab_dispersion(), levels=2)
   prior_slab_dispersion
0               0.316228
1               3.000000
""",
    "prior_terminal_node_coef": """
Tuning parameter for the coefficient of the tree prior in Bayesian additive regression trees.

A node at depth d is split with prior probability `coefficient * (1 + d) ** -exponent`. The lower bound is
excluded.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> prior_terminal_node_coef()
Terminal Node Prior Coefficient (quantitative)
Range: (0, 1]
>>> value_validate(prior_terminal_node_coef(), [0, 1])
array([False,  True])
""",
    "prior_terminal_node_expo": """
Tuning parameter for the exponent of the tree prior in Bayesian additive regression trees.

A node at depth d is split with prior probability `coefficient * (1 + d) ** -exponent`. The lower bound is
excluded.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> prior_terminal_node_expo()
Terminal Node Prior Exponent (quantitative)
Range: (1, 3]
>>> value_validate(prior_terminal_node_expo(), [1, 3])
array([False,  True])
""",
    "prop_terms": """Tuning parameter for the proportion of predictors that a feature selection retains.

The predictors with the highest scores are retained.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> prop_terms()
Proportion of Top Predictors (quantitative)
Range: [0.05, 1]
>>> value_seq(prop_terms(), 3)
array([0.05 , 0.525, 1.   ])
""",
    "rate_decay": """Tuning parameter for the decay of the learning rate.

Larger values reduce the rate faster from epoch to epoch.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> rate_decay()
Learning Rate Decay (quantitative)
Range: [0, 2]
>>> value_seq(rate_decay(), 3)
array([0., 1., 2.])
""",
    "rate_initial": """Tuning parameter for the learning rate at the start of a schedule.

The schedule changes it in later epochs.
{grids.not_a_default}

{grids.log10_range}

Examples
--------
>>> rate_initial()
Initial Learning Rate (quantitative)
Transformer: log-10
Range (transformed scale): [-3, -1]
>>> grid_regular(rate_initial(), levels=2)
   rate_initial
0         0.001
1         0.100
""",
    "rate_largest": """Tuning parameter for the maximum learning rate of a cyclic schedule.

The rate alternates between its initial value and this one.
{grids.not_a_default}

{grids.log10_range}

Examples
--------
>>> rate_largest()
Maximum Learning Rate (quantitative)
Transformer: log-10
Range (transformed scale): [-1, -0.5]
>>> grid_regular(rate_largest(), levels=2)
   rate_largest
0      0.100000
1      0.316228
""",
    "rate_reduction": """Tuning parameter for the factor by which a schedule multiplies the learning rate.

It applies to a schedule that reduces the rate in steps.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> rate_reduction()
Learning Rate Reduction (quantitative)
Range: [0.2, 1]
>>> value_seq(rate_reduction(), 3)
array([0.2, 0.6, 1. ])
""",
    "rbf_sigma": """Tuning parameter for the inverse width of a radial basis function kernel.

The kernel is `exp(-sigma * distance ** 2)`, so larger values give a more flexible model. `finalize`
replaces the range by one from the distances between rows, unless `force=False`. It is the default
parameter for `svm_rbf`, and `sigma` in `step_kpca_rbf`.

{grids.log10_range}

Examples
--------
>>> rbf_sigma()
Radial Basis Function sigma (quantitative)
Transformer: log-10
Range (transformed scale): [-10, 0]
>>> grid_regular(rbf_sigma(), levels=2)
      rbf_sigma
0  1.000000e-10
1  1.000000e+00
""",
    "regularization_factor": """
Tuning parameter for the multiplier of the gain of a predictor that a forest has not used yet.

Smaller values favor fewer predictors, and 1 applies no penalty. The lower bound is excluded. It is the
default parameter for the argument `regularization_factor` of the ranger engine.

{grids.linear_range}

Examples
--------
>>> regularization_factor()
Gain Penalization (quantitative)
Range: (0, 1]
>>> value_validate(regularization_factor(), [0, 1])
array([False,  True])
""",
    "sample_prop": """Tuning parameter for the proportion of rows that are sampled for each tree.

Its name in a grid is "sample_size", unless a parameter set gives it another id. It is the default
parameter for `sample_size` in `boost_tree`, where its range is 0.5 to 1.

{grids.linear_range}

Examples
--------
>>> sample_prop()
Proportion Observations Sampled (quantitative)
Range: [0.1, 1]
>>> value_seq(sample_prop(), 3)
array([0.1 , 0.55, 1.  ])
""",
    "scale_factor": """Tuning parameter for the multiplier of the inner product in a polynomial kernel.

Larger values give more weight to the terms of higher degree. It is the default parameter for `svm_poly`
and `step_kpca_poly`.

{grids.log10_range}

Examples
--------
>>> scale_factor()
Scale Factor (quantitative)
Transformer: log-10
Range (transformed scale): [-10, -1]
>>> grid_regular(scale_factor(), levels=2)
   scale_factor
0  1.000000e-10
1  1.000000e-01
""",
    "scale_pos_weight": """
Tuning parameter for the weight of the positive class relative to the negative class.

It compensates for unequal class sizes. It is the default parameter for the argument `scale_pos_weight` of
the xgboost engine.

{grids.linear_range}

Examples
--------
>>> scale_pos_weight()
Balance of Events and Non-Events (quantitative)
Range: [0.8, 1.2]
>>> value_seq(scale_pos_weight(), 3)
array([0.8, 1. , 1.2])
""",
    "shrinkage_correlation": """Tuning parameter for the shrinkage of correlations in discriminant analysis.

A value of 0 applies no shrinkage, and 1 treats the predictors as uncorrelated.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> shrinkage_correlation()
Correlation Shrinkage Intensity (quantitative)
Range: [0, 1]
>>> value_seq(shrinkage_correlation(), 3)
array([0. , 0.5, 1. ])
""",
    "shrinkage_frequencies": """
Tuning parameter for the shrinkage of class frequencies in discriminant analysis.

A value of 0 applies no shrinkage, and 1 gives all classes the same prior probability.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> shrinkage_frequencies()
Frequencies Shrinkage Intensity (quantitative)
Range: [0, 1]
>>> value_seq(shrinkage_frequencies(), 3)
array([0. , 0.5, 1. ])
""",
    "shrinkage_variance": """Tuning parameter for the shrinkage of variances in discriminant analysis.

A value of 0 applies no shrinkage, and 1 gives all predictors the same variance.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> shrinkage_variance()
Variance Shrinkage Intensity (quantitative)
Range: [0, 1]
>>> value_seq(shrinkage_variance(), 3)
array([0. , 0.5, 1. ])
""",
    "significance_threshold": """Tuning parameter for the p-value below which a tree node is split.

It applies to trees that split by maximally selected rank statistics.
{grids.not_a_default}

{grids.log10_range}

Examples
--------
>>> significance_threshold()
Threshold for Significance (quantitative)
Transformer: log-10
Range (transformed scale): [-10, 0]
>>> grid_regular(significance_threshold(), levels=2)
   significance_threshold
0            1.000000e-10
1            1.000000e+00
""",
    "smoothness": """Tuning parameter for the multiplier of a kernel density's bandwidth.

Larger values give smoother densities, and so smoother class boundaries. It is the default parameter for
`naive_Bayes`.

{grids.linear_range}

Examples
--------
>>> smoothness()
Kernel Smoothness (quantitative)
Range: [0.5, 1.5]
>>> value_seq(smoothness(), 3)
array([0.5, 1. , 1.5])
""",
    "svm_margin": """Tuning parameter for the error that support vector regression does not penalize.

Its name in a grid is "margin", unless a parameter set gives it another id. It is the default parameter
for `margin` in `svm_linear`, `svm_poly` and `svm_rbf`.

{grids.linear_range}

Examples
--------
>>> svm_margin()
Insensitivity Margin (quantitative)
Range: [0, 0.2]
>>> value_seq(svm_margin(), 3)
array([0. , 0.1, 0.2])
""",
    "target_weight": """Tuning parameter for the weight of the outcome in a supervised UMAP embedding.

Larger values separate the outcome's values more. The upper bound is excluded. It is the default parameter
for `step_umap`.

{grids.linear_range}

Examples
--------
>>> target_weight()
Proportion Supervised (quantitative)
Range: [0, 1)
>>> value_validate(target_weight(), [0, 1])
array([ True, False])
""",
    "threshold": """Tuning parameter for a cutoff between 0 and 1.

It is a probability, a correlation or a proportion, depending on the argument. It is the default parameter
for `adjust_probability_threshold`, `step_corr`, `step_pca`, `step_dummy_extract`,
`step_dummy_multi_choice` and, with their own ranges, `step_other`, `step_filter_missing` and
`step_classdist_shrunken`.

{grids.linear_range}

Examples
--------
>>> threshold()
Threshold (quantitative)
Range: [0, 1]
>>> value_seq(threshold(), 3)
array([0. , 0.5, 1. ])
""",
    "trim_amount": """Tuning parameter for the proportion of values that a trimmed mean removes from each end.

A value of 0 gives the mean, and 0.5 gives the median. It is the default parameter for `trim` in
`step_impute_mean`.

{grids.linear_range}

Examples
--------
>>> trim_amount()
Amount of Trimming (quantitative)
Range: [0, 0.5]
>>> value_seq(trim_amount(), 3)
array([0.  , 0.25, 0.5 ])
""",
    "under_ratio": """
Tuning parameter for the size of the down-sampled classes relative to the smallest class.

A value of 1 gives all classes the same size. It is the default parameter for `step_downsample`.

{grids.linear_range}

Examples
--------
>>> under_ratio()
Under-Sampling Ratio (quantitative)
Range: [0.8, 1.2]
>>> value_seq(under_ratio(), 3)
array([0.8, 1. , 1.2])
""",
    "unique_cut": """
Tuning parameter for the percentage of distinct values up to which a column can have near-zero variance.

The percentage is relative to the number of rows. It is the default parameter for `step_nzv`.

{grids.linear_range}

Examples
--------
>>> unique_cut()
% Unique Values (quantitative)
Range: [0, 100]
>>> value_seq(unique_cut(), 3)
array([  0.,  50., 100.])
""",
    "upper_limit": """Tuning parameter for the upper limit of numeric predictions.

Its default range is infinite, so a grid needs a finite `range`. Both bounds are excluded. It is the
default parameter for `adjust_numeric_range`.

{grids.linear_range}

Examples
--------
>>> upper_limit()
Upper Limit (quantitative)
Range: (-inf, inf)
>>> upper_limit([0, 10])
Upper Limit (quantitative)
Range: (0, 10)
""",
    "validation_set_prop": """Tuning parameter for the proportion of the training rows that a model holds out.

The rows that are held out decide when training stops.
{grids.not_a_default}

{grids.linear_range}

Examples
--------
>>> validation_set_prop()
Proportion of data for validation (quantitative)
Range: [0.05, 0.7]
>>> value_seq(validation_set_prop(), 3)
array([0.05 , 0.375, 0.7  ])
""",
    "weight": """Tuning parameter for the weight in a double normalization of term frequencies.

It is the smallest normalized frequency that a token can have.
{grids.not_a_default}

{grids.log10_range}

Examples
--------
>>> weight()
Weight (quantitative)
Transformer: log-10
Range (transformed scale): [-10, 0]
>>> grid_regular(weight(), levels=2)
         weight
0  1.000000e-10
1  1.000000e+00
""",
    "activation": """Tuning parameter for the activation function of a neural network's hidden layer.

An engine supports only some of these functions, so list those in `values`. It is the default parameter
for `mlp`.

{grids.choices}

Examples
--------
>>> value_seq(activation(), 2).tolist()
['celu', 'elu']
>>> activation(["relu", "tanh"])
Activation Function (qualitative)
2 possible values: 'relu', 'tanh'
""",
    "activation_2": """Tuning parameter for the activation function of a neural network's second hidden layer.

Its name in a grid is "activation", unless a parameter set gives it another id.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> value_seq(activation_2(), 2).tolist()
['celu', 'elu']
>>> activation_2(["relu", "tanh"])
Activation Function Layer 2 (qualitative)
2 possible values: 'relu', 'tanh'
""",
    "all_neighbors": """
Tuning parameter for whether borderline SMOTE interpolates toward neighbors of every class.

With False, it uses only the neighbors in the minority class.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> grid_regular(all_neighbors())
   all_neighbors
0           True
1          False
""",
    "cal_method_class": """Tuning parameter for the method that calibrates class probabilities.

The value "none" leaves the probabilities unchanged. It is the default parameter for `method` in
`adjust_probability_calibration`.

{grids.choices}

Examples
--------
>>> value_seq(cal_method_class(), 2).tolist()
['logistic_spline', 'logistic']
>>> cal_method_class(["logistic_spline", "none"])
Calibration Method (qualitative)
2 possible values: 'logistic_spline', 'none'
""",
    "cal_method_reg": """Tuning parameter for the method that calibrates numeric predictions.

The value "none" leaves the predictions unchanged. It is the default parameter for `method` in
`adjust_numeric_calibration`.

{grids.choices}

Examples
--------
>>> value_seq(cal_method_reg(), 2).tolist()
['linear_spline', 'linear']
>>> cal_method_reg(["linear_spline", "none"])
Calibration Method (qualitative)
2 possible values: 'linear_spline', 'none'
""",
    "conditional_test_statistic": """Tuning parameter for the test statistic of a conditional inference tree.

It measures the association between a predictor and the outcome.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> value_seq(conditional_test_statistic(), 2).tolist()
['quadratic', 'maximum']
>>> conditional_test_statistic(["quadratic", "maximum"])
Splitting Function Test Statistic (qualitative)
2 possible values: 'quadratic', 'maximum'
""",
    "conditional_test_type": """
Tuning parameter for how a conditional inference tree evaluates its test statistic.

The choices differ in whether and how they adjust for multiple tests.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> value_seq(conditional_test_type(), 2).tolist()
['Bonferroni', 'MonteCarlo']
>>> conditional_test_type(["Bonferroni", "Teststatistic"])
Splitting Function Test Type (qualitative)
2 possible values: 'Bonferroni', 'Teststatistic'
""",
    "diagonal_covariance": """
Tuning parameter for whether discriminant analysis uses a diagonal covariance matrix.

With True, the predictors are treated as uncorrelated within each class.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> grid_regular(diagonal_covariance())
   diagonal_covariance
0                 True
1                False
""",
    "fuzzy_thresholding": """Tuning parameter for whether C5.0 uses soft split points.

With True, a value near a split point contributes to both branches.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> grid_regular(fuzzy_thresholding())
   fuzzy_thresholding
0                True
1               False
""",
    "initial_umap": """Tuning parameter for the initial coordinates of a UMAP embedding.

The optimization starts from these coordinates. It is the default parameter for `initial` in `step_umap`,
which restricts it to the methods that it accepts.

{grids.choices}

Examples
--------
>>> value_seq(initial_umap(), 2).tolist()
['spectral', 'normlaplacian']
>>> initial_umap(["spectral", "agspectral"])
UMAP Initialization (qualitative)
2 possible values: 'spectral', 'agspectral'
""",
    "no_global_pruning": """Tuning parameter for whether C5.0 omits its last, global pruning pass.

With True, the tree is usually larger.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> grid_regular(no_global_pruning())
   no_global_pruning
0               True
1              False
""",
    "predictor_winnowing": """
Tuning parameter for whether C5.0 removes uninformative predictors before it fits.

With True, the model can use fewer predictors.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> grid_regular(predictor_winnowing())
   predictor_winnowing
0                 True
1                False
""",
    "prune": """Tuning parameter for whether a tree or a set of rules is pruned.

Pruning removes the parts of a model that reduce the error least.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> grid_regular(prune())
   prune
0   True
1  False
""",
    "cut_height": """Tuning parameter for the height at which a hierarchical tree is cut.

A higher cut gives fewer clusters. The upper bound depends on the data, so set it from the dendrogram
before making a grid. It is the default parameter for `hier_clust`.

{grids.linear_range}

Examples
--------
>>> cut_height()
Cut Height (quantitative)
Range: [0, ?]
>>> value_seq(cut_height([1, 3]), 3)
array([1., 2., 3.])
""",
    "linkage_method": """Tuning parameter for the distance between clusters in hierarchical clustering.

It is the default parameter for `hier_clust`.

{grids.choices}

Examples
--------
>>> value_seq(linkage_method(), 2).tolist()
['ward.D', 'ward.D2']
""",
    "prune_method": """Tuning parameter for the method that selects the terms of a MARS model.

The value "cv" also needs the engine argument `nfold`. It is the default parameter for `mars` and
`discrim_flexible`.

{grids.choices}

Examples
--------
>>> value_seq(prune_method(), 2).tolist()
['backward', 'none']
>>> prune_method(["backward", "none"])
Pruning Method (qualitative)
2 possible values: 'backward', 'none'
""",
    "rate_schedule": """Tuning parameter for the schedule that changes the learning rate between epochs.

The value "none" gives a constant rate.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> value_seq(rate_schedule(), 2).tolist()
['none', 'decay_time']
>>> rate_schedule(["none", "step"])
Learning Rate Scheduler (qualitative)
2 possible values: 'none', 'step'
""",
    "regularization_method": """Tuning parameter for the estimator that regularizes discriminant analysis.

The estimators shrink or simplify the covariance matrix or the class means. It is the default parameter
for `discrim_linear` and `discrim_quad`.

{grids.choices}

Examples
--------
>>> value_seq(regularization_method(), 2).tolist()
['diagonal', 'min_distance']
>>> regularization_method(["diagonal", "shrink_mean"])
Regularization Method (qualitative)
2 possible values: 'diagonal', 'shrink_mean'
""",
    "regularize_depth": """
Tuning parameter for whether a forest's penalty on unused predictors grows with the depth.

It modifies the effect of `regularization_factor`. It is the default parameter for the argument
`regularization_usedepth` of the ranger engine.

{grids.choices}

Examples
--------
>>> grid_regular(regularize_depth())
   regularize_depth
0              True
1             False
""",
    "select_features": """Tuning parameter for whether a generalized additive model can remove terms.

With True, a penalty can shrink a whole smooth term to zero.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> grid_regular(select_features())
   select_features
0             True
1            False
""",
    "signed_hash": """Tuning parameter for whether feature hashing gives values of both signs.

With signs, the collisions between levels tend to cancel. It is the default parameter for `signed` in
`step_dummy_hash`.

{grids.choices}

Examples
--------
>>> grid_regular(signed_hash())
   signed_hash
0         True
1        False
""",
    "splitting_rule": """Tuning parameter for the criterion by which a forest chooses splits.

The default values include the rules of both classification and regression. It is the default parameter
for the argument `splitrule` of the ranger engine, which restricts it to the rules that apply to the mode.

{grids.choices}

Examples
--------
>>> value_seq(splitting_rule(), 2).tolist()
['gini', 'extratrees']
>>> splitting_rule(["gini", "extratrees"])
Splitting Rule (qualitative)
2 possible values: 'gini', 'extratrees'
""",
    "summary_stat": """Tuning parameter for the statistic of a moving window.

It summarizes the values in each window. It is the default parameter for `statistic` in `step_window` and,
with fewer values, in `step_impute_roll`.

{grids.choices}

Examples
--------
>>> value_seq(summary_stat(), 2).tolist()
['mean', 'median']
>>> summary_stat(["mean", "max"])
Rolling Summary Statistic (qualitative)
2 possible values: 'mean', 'max'
""",
    "surv_dist": """Tuning parameter for the distribution of the event times in a parametric survival model.

It determines the shapes that the hazard can have. It is the default parameter for `dist` in
`survival_reg`.

{grids.choices}

Examples
--------
>>> value_seq(surv_dist(), 2).tolist()
['weibull', 'exponential']
>>> surv_dist(["weibull", "loglogistic"])
Distribution (qualitative)
2 possible values: 'weibull', 'loglogistic'
""",
    "survival_link": """Tuning parameter for the scale on which a spline survival model is linear.

The choices give proportional hazards, proportional odds or a probit model.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> value_seq(survival_link(), 2).tolist()
['hazard', 'odds']
>>> survival_link(["hazard", "normal"])
Survival Link (qualitative)
2 possible values: 'hazard', 'normal'
""",
    "token": """Tuning parameter for the unit into which a text is split.

The units range from characters to paragraphs.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> value_seq(token(), 2).tolist()
['words', 'characters']
>>> token(["words", "word_stems"])
Token Unit (qualitative)
2 possible values: 'words', 'word_stems'
""",
    "unbiased_rules": """Tuning parameter for whether Cubist makes each rule's mean error zero.

Otherwise a rule minimizes the absolute error, which can bias its predictions. It is the default parameter
for the argument `unbiased` of the Cubist engine.

{grids.choices}

Examples
--------
>>> grid_regular(unbiased_rules())
   unbiased_rules
0            True
1           False
""",
    "weight_func": """Tuning parameter for the kernel that weights neighbors by their distance.

The value "rectangular" gives all neighbors the same weight. It is the default parameter for
`nearest_neighbor`.

{grids.choices}

Examples
--------
>>> value_seq(weight_func(), 2).tolist()
['rectangular', 'triangular']
>>> weight_func(["rectangular", "rank"])
Distance Weighting Function (qualitative)
2 possible values: 'rectangular', 'rank'
""",
    "weight_scheme": """Tuning parameter for the way in which term frequencies are weighted.

It converts each token's count in a text to a feature value.
{grids.not_a_default}

{grids.choices}

Examples
--------
>>> value_seq(weight_scheme(), 2).tolist()
['raw count', 'binary']
>>> weight_scheme(["raw count", "double normalization"])
Term Frequency Weight Method (qualitative)
2 possible values: 'raw count', 'double normalization'
""",
}
