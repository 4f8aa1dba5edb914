# What the exported script needs besides the screening itself.

# A file in this script's folder, whether it is run by Rscript or by source().
beside_script <- function(name) {
  sourced <- unlist(lapply(sys.frames(), function(frame) frame$ofile))
  run <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  script <- c(rev(sourced), gsub("~+~", " ", run, fixed = TRUE, useBytes = TRUE), "./")[1]
  paste0(dirname(script), "/", name)
}

# Numbers with more than four decimals are in hexadecimal, which R reads without rounding.
# Labels are percent-encoded, so that they stay text in any program and any locale.
read_stored <- function(file, p) {
  read.csv(file, colClasses = c(rep("character", 2), rep("numeric", p + 2), "logical"),
           na.strings = "", comment.char = "#")
}

as_text <- function(encoded) {
  text <- vapply(replace(encoded, is.na(encoded), ""), utils::URLdecode, "", USE.NAMES = FALSE)
  Encoding(text) <- "UTF-8"
  text
}

# Print the flagged rows, and stop if any verdict is not oddpoint's.
report <- function(rows, stored, columns) {
  show <- function(at) {
    numbers <- data.frame(stored[at, 3 + seq_along(columns)], rows$score[at], rows$cutoff[at])
    labels <- cbind(as_text(stored$row[at]), as_text(stored$group_label[at]))
    cells <- cbind(labels, as.matrix(format(numbers)))
    dimnames(cells) <- list(rep("", length(at)), c("row", "group", columns, "score", "cutoff"))
    if (all(is.na(stored$group_label))) cells <- cells[, -2, drop = FALSE]
    print(cells, quote = FALSE, right = TRUE, width = 200)
  }
  flagged <- which(rows$flagged)
  cat(length(flagged), "of", nrow(stored), "rows flagged,",
      sum(is.na(rows$flagged)), "not assessed\n")
  if (length(flagged)) show(flagged)
  differ <- which(paste(rows$flagged) != paste(stored$oddpoint_flagged))
  if (length(differ)) {
    cat("\nRows on which R and oddpoint disagree:\n")
    show(differ)
    stop("R's flags differ from oddpoint's in ", length(differ), " row(s).", call. = FALSE)
  }
  same <- sum(rows$score == stored$oddpoint_score, na.rm = TRUE)
  cat("\nR's flags are the same as oddpoint's;",
      same, "of", sum(!is.na(rows$score)), "scores are identical.\n")
}
