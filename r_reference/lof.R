# The local outlier factor. By hand, from the checkout:
#   source("r_reference/data.R"); source("r_reference/lof.R"); dbscan::lof(two_clusters()[1:2])

# Squared distances from one point to each row, added column by column in double precision.
squared_distances <- function(x, point) {
  Reduce(`+`, lapply(seq_along(point), function(j) (x[, j] - point[j])^2))
}

# The `count` smallest of these and any that dbscan::lof would count as tied, nearest first.
nearest_with_ties <- function(squared, count) {
  kth <- sort(squared)[count]
  inside <- which(squared <= kth + .Machine$double.eps * kth)
  inside[order(squared[inside])]
}

# The fitted rows around one point, less the row `own`, and the point's density among them.
neighbourhood <- function(x, k_distance, point, count, own = NULL) {
  squared <- squared_distances(x, point)
  rows <- setdiff(nearest_with_ties(squared, count), own)
  reachability <- pmax(k_distance[rows], sqrt(squared[rows]))
  list(rows = rows, density = 1 / (sum(reachability) / length(rows)))
}

# What a saved reference holds for each fitted row.
lof_reference <- function(x, min_pts) {
  k_distance <- as.vector(dbscan::kNNdist(x, min_pts - 1))
  density <- vapply(seq_len(nrow(x)), function(i) {
    neighbourhood(x, k_distance, x[i, ], min_pts, own = i)$density
  }, 0)
  list(k_distance = k_distance, density = density)
}

# Scores of new rows, whose neighbours are the min_pts - 1 nearest fitted rows with ties.
lof_new_rows <- function(x, new, min_pts) {
  fitted <- lof_reference(x, min_pts)
  vapply(seq_len(nrow(new)), function(i) {
    near <- neighbourhood(x, fitted$k_distance, new[i, ], min_pts - 1)
    around <- sum(fitted$density[near$rows]) / length(near$rows)
    if (is.infinite(near$density)) 1 else around / near$density
  }, 0)
}

# Standardised rounded values on which dbscan's tree skips a tied neighbour at minPts = 3.
pruned_tie <- function() {
  a <- c(
    -1.5207056928231266, 0.35902193224838524, 0.73496745726268764, 1.1109129822769901,
    1.4868585072912923
  )
  b <- c(0.1530204806737841, 0.91445039250653282, 1.2951653484229071, 1.6758803043392818)
  cbind(
    a[c(4, 4, 2, 1, 4, 4, 4, 3, 5, 5, 4, 4, 4, 5, 4, 5, 5)],
    b[c(2, 2, 2, 4, 2, 1, 2, 3, 2, 2, 2, 2, 2, 2, 3, 2, 2)]
  )
}
