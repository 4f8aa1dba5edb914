# Data for the parity cases. By hand, from the checkout: source("r_reference/data.R")

# A file of fixtures/inputs, as a data frame.
input <- function(name) {
  utils::read.csv(file.path(Sys.getenv("ODDPOINT_INPUTS", "fixtures/inputs"), paste0(name, ".csv")))
}

# A data set that ships with an R package.
dataset <- function(name, package) {
  found <- new.env()
  utils::data(list = name, package = package, envir = found)
  found[[name]]
}

# 120 points along a line and one that is ordinary in each column but off the line.
seeded_example <- function() {
  set.seed(123)
  x <- runif(120, 5.5, 8.5)
  y <- 14 * x - 20 + rnorm(120)
  cbind(x = c(x, 7), y = c(y, 95))
}

# Palmer penguins (CC0; Horst, Hill and Gorman), and the names of its four body measurements.
penguins <- function() as.data.frame(palmerpenguins::penguins)
measurements <- c("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")

# Correlated normal rows, made without the BLAS so that every R draws the same bits.
correlated <- function(n, p) matrix(rnorm(n * p), n, p) + rnorm(n)

# Two tight clusters near (-5, 0) and (5, 0), and a stray point between them in the last row.
two_clusters <- function() {
  set.seed(2)
  side <- rep(c("left", "right"), each = 60)
  data.frame(
    x = c(ifelse(side == "left", -5, 5) + rnorm(120, sd = 0.3), 0),
    y = c(rnorm(120, sd = 0.3), 0),
    side = factor(c(side, "left"))
  )
}
