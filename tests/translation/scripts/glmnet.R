library(glmnet)

x <- as.matrix(iris[, 2:4])
y <- iris$Sepal.Length
ridge <- glmnet(x, y, alpha = 0, lambda = 0.5)
round(as.numeric(predict(ridge, newx = x[1:3, ])), 2)
round(coef(ridge)[, 1], 2)
lasso <- glmnet(x, y)
round(as.numeric(predict(lasso, x[1:3, ], s = 0.3)), 2)

set.seed(1)
search <- cv.glmnet(x, y, nfolds = 5)
search$lambda.1se
round(as.numeric(predict(search, x[1:3, ])), 1)
round(coef(search, s = "lambda.min")[, 1], 1)

x <- as.matrix(iris[51:150, 1:2])
y <- as.character(iris$Species[51:150])
set.seed(2)
search <- cv.glmnet(x, y, family = "binomial", alpha = 0.5)
search$lambda.min
search$lambda.1se
round(as.numeric(predict(search, x[1:3, ], s = "lambda.min", type = "response")), 2)
round(as.numeric(predict(search, x[1:3, ])), 2)
coefficients <- predict(search, type = "coefficients", s = 0.2)[1:3, ]
round(coefficients[coefficients > 0], 2)

rows <- data.frame(y = c(1, NA, 3, 4, 2), g = c("b", "a", "a", "c", "b"), w = c(2, 1, NA, 5, 3))
as.data.frame(model.matrix(y ~ ., rows)[, -1])
as.data.frame(model.matrix(~ g - 1, data = rows))
as.data.frame(model.matrix(~ 0 + g, data = rows))
as.data.frame(model.matrix(y ~ g * log(w), rows))
x <- model.matrix(Sepal.Length ~ ., iris)[, -1]
lasso <- glmnet(x, iris$Sepal.Length, lambda = 0.1)
round(coef(lasso)[, 1], 2)
rownames(coef(lasso))
