cars <- as_tibble(mtcars) %>% mutate(am = factor(am))
rec <- recipe(mpg ~ wt + hp + disp, data = cars) %>% step_corr(all_predictors(), threshold = 0.85)
trained <- workflow(rec, linear_reg()) %>% fit(cars)
trained$fit$fit$fit$coefficients
tidy(trained$fit$fit)
trained$pre$mold$predictors
extract_fit_parsnip(trained)$fit$coefficients
prep(rec)$steps[[1]]$removals
components <- recipe(~ wt + hp, data = cars) %>% step_pca(all_predictors()) %>% prep()
components$steps[[1]]$res$sdev
penalty()$label
trained %>% augment(cars, type.predict = "response") %>% select(.pred)

tree <- decision_tree(mode = "regression") %>% fit(mpg ~ wt + hp + disp, data = cars)
tree$fit$variable.importance
lasso <- linear_reg(penalty = 1) %>% set_engine("glmnet") %>% fit(mpg ~ wt + hp, data = cars)
lasso$fit$lambda[1:3]
boosted <- boost_tree(mode = "regression", trees = 3) %>% fit(mpg ~ wt + hp + disp, data = cars)
xgboost::xgb.importance(model = extract_fit_engine(boosted))

set.seed(1)
clusters <- kmeans(select(cars, wt, hp), centers = 2)
clusters$cluster
clusters$tot.withinss
prcomp(select(cars, wt, hp))$sdev

classes <- logistic_reg() %>% fit(am ~ wt, data = cars) %>% augment(cars)
confusion <- conf_mat(classes, am, .pred_class)
confusion$table[1, 2]
confusion %>% pluck(1) %>% as_tibble()
as.data.frame(confusion$table)
scores <- metric_set(accuracy, roc_auc)
scores(classes, truth = am, estimate = .pred_class, .pred_0)

set.seed(2)
withr::with_seed(1, initial_split(cars)) %>% testing() %>% select(mpg)
runif(1)
caret::RMSE(cars$wt, cars$drat)
caret::MAE(cars$wt, cars$drat)
caret::R2(cars$wt, cars$drat)
caret::postResample(cars$wt, cars$drat)

metric_set(accuracy, kap)(classes, truth = am, estimate = .pred_class)
accuracy(classes, am, .pred_class)[1, 3]
sum(diag(confusion$table)) / sum(confusion$table)
confusion$table[2]
bagged <- rand_forest(mode = "regression", mtry = .cols(), trees = 5) %>% fit(mpg ~ wt + hp + am, data = cars)
bagged$fit$mtry

set.seed(3)
rows <- caret::createDataPartition(cars$am, p = 0.7, list = FALSE)
cars[-rows, c("mpg", "am")]
caret::createDataPartition(cars$mpg, p = 0.6)$Resample1
caret::createDataPartition(c("b", "a", "b", "c", "b", "c"), list = FALSE)[1:4]

classifier <- rpart::rpart(vs ~ wt + hp, data = cars, method = "class", control = rpart::rpart.control(minsplit = 5))
predict(classifier, cars, type = "class")
predict(classifier, newdata = cars, type = "prob")[, 2]
classifier$variable.importance
predict(rpart::rpart(mpg ~ wt + hp, cars, cp = 0.001), cars)
forest <- randomForest::randomForest(am ~ wt + hp, data = cars, ntree = 50, mtry = 2)
levels(predict(forest, cars))
