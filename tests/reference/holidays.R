# Every holiday that timeDate knows, as the yearly differences of its days since 1970, which pack well.
source("freeze.R")
library(timeDate)
days <- function(name) {
  dates <- format(suppressWarnings(holiday(1900:2100, name)))
  I(diff(c(0, sort(as.numeric(as.Date(dates))))))
}
freeze(sapply(listHolidays(), days, simplify = FALSE), "holidays")
