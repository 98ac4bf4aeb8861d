# Base R's models, joins, groups, distributions and number formats.
cars <- mtcars %>% as_tibble() %>% mutate(gears = factor(gear), qsec = if_else(qsec > 21, NA, qsec))
numbers <- cars %>% select(mpg, wt, hp)
model <- lm(mpg ~ wt + hp, data = cars)
logistic <- glm(am ~ wt, data = cars, family = binomial)

summary(model)$r.squared
model_summary <- summary(model)
model_summary$sigma
model_summary$coefficients[2, 4]
summary(logistic)$aic
deviance(logistic)
df.residual(model)
nobs(model)
sigma(model)
logistic$fitted.values
predict(model)
predict(logistic, type = "response")
as.data.frame(predict(model, head(cars), interval = "pred", level = 0.9))
as.data.frame(confint(model, level = 0.9))
hatvalues(model)
cooks.distance(model)
rstandard(logistic)
tidy(aov(mpg ~ gears + wt, data = cars))
t.test(mpg ~ am, data = cars)$p.value
shapiro.test(cars$qsec)$p.value
kruskal.test(qsec ~ gears, data = cars)$p.value
bartlett.test(cars$mpg, cars$cyl)$p.value
fisher.test(table(cars$am, cars$vs))$p.value
cutree(hclust(dist(scale(numbers)), "ward.D2"), k = 4)

left <- data.frame(x = c(5, 6, 7, 8), id = c(10, 2, 3, NA))
right <- data.frame(id = c(3, 10, 4), x = c("a", NA, "c"), key = c(2, 3, 9))
merge(left, right, by = "id")
merge(left, right, by = "id", all.x = TRUE)
merge(left, right, by = "id", all = TRUE)
merge(left, right[, c("id", "key")])
merge(left, right[, c("key", "x")], by.x = "id", by.y = "key")
aggregate(qsec ~ gears, data = cars, FUN = mean)
aggregate(cbind(mpg, qsec) ~ cyl + am, cars, median)
aggregate(. ~ am, cars[, c("am", "qsec", "wt")], sum)
aggregate(cars$qsec, by = list(cars$cyl), FUN = mean)
aggregate(numbers, by = list(gears = cars$gears), max, na.rm = TRUE)
tapply(cars$qsec, cars$gears, mean)
tapply(cars$qsec, factor(cars$am, 0:2), function(x) sum(x > 18, na.rm = TRUE))
apply(numbers, 2, sd)
apply(numbers, 1, function(row) max(row) - min(row))
as.data.frame(apply(numbers, 2, function(x) x / max(x)))
transform(left, x = x * 2, half = id / 2)
as.data.frame(xtabs(~ am + cyl, cars))
addmargins(table(cars$gears))
addmargins(table(cars$am, cars$cyl))[3, 4]
margin.table(table(cars$am, cars$cyl), 2)
table(is.na(cars))
table(cars$gears, useNA = "always")
as.data.frame(table(cars$am, cars$vs, dnn = c("manual", "straight")))
mean(is.na(cars))
cor(numbers, cars$drat)
as.data.frame(var(numbers))
as.data.frame(scale(numbers, scale = FALSE))
cars %>% transmute(z = scale(qsec)[, 1], centered = scale(wt, scale = FALSE)[, 1])

cut(cars$qsec, 4)
cars %>% transmute(band = cut(qsec, quantile(qsec, na.rm = TRUE), include.lowest = TRUE))
cut(cars$hp, seq(50, 250, 50), right = FALSE, include.lowest = TRUE)
cut(cars$hp, c(-Inf, 100, 200, Inf), labels = c("end", "middle", "end"))
findInterval(cars$qsec, c(16, 18))
approx(c(3, 1, 1, 5), c(2, 4, 6, NA), xout = c(0, 2, 4))$y
lowess(cars$wt, cars$mpg)$y
density(cars$qsec, na.rm = TRUE, adjust = 2)$x
ppoints(4)
grep("^.p", names(cars), value = TRUE)

square <- matrix(c(2, 1, 0, 3), 2)
solve(square)
solve(square, c(1, 2))
det(crossprod(square))
outer(1:2, c(3, 4)) + diag(2)
upper.tri(square)
lower.tri(square)
scale(square)
c(dunif(1, 0.5, 3), pexp(1, 2), qgamma(0.3, 2, 3), dgamma(1, 2, scale = 3), plnorm(2, 1, 0.5))
c(qweibull(0.2, 2, 3), plogis(1, 2, 3), dpois(2, lambda = 3), pgeom(2, 0.3), dnbinom(2, 3, 0.4))

amounts <- c(1234.5, -20, NA, 0.256)
format(amounts)
format(round(amounts, 2), big.mark = ",", trim = TRUE)
format(amounts, digits = 2, nsmall = 1)
format(c(1e-8, 1), scientific = FALSE)
format(1e5)
format(2.5, nsmall = 2)
format(c("a", "abc"))
prettyNum(c(1234567, 12), big.mark = ",")
formatC(c(3.14159, 1200), digits = 2, format = "f", big.mark = ",")
formatC(7, width = 3, format = "d", flag = "0")
sprintf("%.1f%% of %s", amounts, c("a", NA, "c", "d"))
tibble(x = amounts) %>% transmute(a = format(x, big.mark = ","), b = sprintf("<%+.2e>", x))
tibble(x = amounts) %>% transmute(a = scales::dollar(x, accuracy = 0.1), b = scales::comma(x, 1))
tibble(x = c(0.123, NA, 0.456)) %>% transmute(a = scales::percent(x), b = scales::percent(x, 0.1))
scales::percent(0.256)
scales::number(1234.567, accuracy = 0.01, suffix = " kg")
as.vector(square %*% t(matrix(numbers$wt[1:4], ncol = 2)))
scales::label_dollar(accuracy = 1)(c(1200, 3))
