# The random stream. By hand, from the checkout: source("r_reference/random.R")

# Draws made after set.seed(seed), and the uniform that follows, which shows how many they used.
draws_after <- function(seed, draws, kind = "Rejection") {
  on.exit(RNGkind(sample.kind = "Rejection"))
  suppressWarnings(set.seed(seed, sample.kind = kind))
  list(suppressWarnings(draws), runif(1))
}
