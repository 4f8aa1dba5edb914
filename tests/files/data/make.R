# Writes the files beside this script. Run it from this folder with the reference R.
plots <- data.frame(
  dose = factor(c("low", "high", NA, "low"), levels = c("low", "mid", "high")),
  code = c("007", "NA", NA, "Z\u00fcrich \"old\""),
  count = c(3L, NA, 8L, 1L),
  mass = c(0.1, 2.25, NA, -Inf),
  ok = c(TRUE, NA, FALSE, TRUE),
  day = as.Date(c("2024-02-01", NA, "1850-12-31", "2024-02-03")),
  row.names = c("a", "b", "c", "d")
)
saveRDS(plots, "plots.rds")
write.csv(plots, "write_csv.csv")
write.csv2(plots, "write_csv2.csv", fileEncoding = "latin1")
write.table(plots, "write_table.txt")
write.table(plots, "write_table.tsv", sep = "\t", dec = ",")

grid <- matrix(1:6, 3, dimnames = list(c("p", "q", "r"), c("u", "v")))
scaled <- data.frame(n = 1:3, when = as.POSIXct("2024-02-01 12:30", tz = "Europe/Paris"))
scaled$z <- scale(c(1, 2, 3))
twice <- data.frame(x = 1, x = 2, check.names = FALSE)
note <- "not a table"
save(grid, scaled, twice, note, file = "workspace.RData", compress = "xz")
