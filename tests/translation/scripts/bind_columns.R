library(tidymodels)

cars <- tibble(weight = c(2.6, 2.9, NA, 3.2), mileage = c(21, 23, 18, NA))
predictions <- tibble(.pred = c(20, 24, 19, 17))
bind_cols(predictions, cars$mileage)
predictions %>% bind_cols(pull(cars, mileage), size = cars$weight) %>% rename(truth = ...2)
observed <- cars[["mileage"]]
bind_cols(observed, predictions, cars) %>% rmse(...1, .pred)
summary(recipe(mileage ~ weight, cars), original = TRUE) %>% select(-type)
parts <- list(cars, predictions)
tibble(id = 1:4) %>% bind_cols(!!!parts)
cars %>% bind_rows(cars, extra = cars)
