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
# read.csv() would take minutes over a table of 100,000 columns.
read_stored <- function(file) {
  read <- function(...) scan(file, "", sep = ",", quote = "", na.strings = "", quiet = TRUE, ...)
  header <- read(skip = 1, nlines = 1)
  cells <- matrix(read(skip = 2), length(header))
  kinds <- sub("^step[0-9]+_", "", header)
  types <- c(row = "character", group_label = "character", oddpoint_flagged = "logical")[kinds]
  types[is.na(types)] <- "numeric"
  columns <- lapply(seq_along(header), function(j) as.vector(cells[j, ], types[[j]]))
  structure(columns, names = header, row.names = seq_len(ncol(cells)), class = "data.frame")
}

matrix_of <- function(stored, prefix) {
  columns <- unclass(stored)[startsWith(names(stored), prefix)]
  matrix(as.double(unlist(columns, use.names = FALSE)), nrow(stored))
}

# The columns of one step of a sequence.
of_step <- function(all_steps, number) {
  prefix <- paste0("^step", number, "_")
  own <- names(all_steps) == "row" | grepl(prefix, names(all_steps))
  setNames(all_steps[own], sub(prefix, "", names(all_steps)[own]))
}

# A row is flagged if any step flagged it, and fine only if every step assessed it.
report_all <- function(flagged, left) {
  cat("\nAll steps:", sum(flagged, na.rm = TRUE), "of", length(flagged), "rows flagged,",
      sum(is.na(flagged)), "not assessed;", sum(left), "are left.\n")
}

as_text <- function(encoded) {
  text <- vapply(replace(encoded, is.na(encoded), ""), utils::URLdecode, "", USE.NAMES = FALSE)
  Encoding(text) <- "UTF-8"
  text
}

# Print the flagged rows, with the first few of many columns, and stop if any verdict is not oddpoint's.
report <- function(rows, stored, columns, among = rep(TRUE, nrow(stored))) {
  if (length(columns) > 40) columns <- head(columns, 5)
  show <- function(at) {
    numbers <- data.frame(stored[at, 3 + seq_along(columns)], rows$score[at], rows$cutoff[at])
    labels <- cbind(as_text(stored$row[at]), as_text(stored$group_label[at]))
    cells <- cbind(labels, as.matrix(format(numbers)))
    dimnames(cells) <- list(rep("", length(at)), c("row", "group", columns, "score", "cutoff"))
    if (all(is.na(stored$group_label))) cells <- cells[, -2, drop = FALSE]
    print(cells, quote = FALSE, right = TRUE, width = 200)
  }
  flagged <- which(rows$flagged)
  cat(length(flagged), "of", sum(among), "rows flagged,",
      sum(is.na(rows$flagged[among])), "not assessed\n")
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
