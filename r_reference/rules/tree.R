# Rows outside the largest cluster, or outside all that tie for it. The score is the height at
# which a row first shares a branch with another row of such a cluster.
tree_rule <- function(scale, k, height, linkage) {
  by_distances(scale, max(k, 2) + 1, function(d) {
    tree <- hclust(d, linkage)
    clusters <- if (is.null(k)) 1 + sum(tree$height > height) else k
    cluster <- cutree(tree, clusters)
    size <- tabulate(cluster)[cluster]
    if (max(size) == 1) return(NULL)
    joins <- as.matrix(cophenetic(tree))
    diag(joins) <- Inf
    from_top <- rev(tree$height)
    list(
      score = apply(joins[, size == max(size)], 1, min),
      cutoff = if (is.null(k)) height else (from_top[k] + from_top[k - 1]) / 2,
      flagged = size < max(size), cluster = cluster, cluster_size = size
    )
  })
}
