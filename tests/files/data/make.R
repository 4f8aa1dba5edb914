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

# R stores these columns as recipes. Indexing makes a copy with the values spelled out.
numbers <- c(1e5, 123456, 0.1 + 0.2, 1 / 3, 1e-4, -0.0001234, 1e15 + 2, NaN, -Inf, NA)
recipes <- function() {
  list2DF(list(
    down = 10:1, years = 2029:2020, large = 3e9:(3e9 - 9), sorted = sort(c(5, 1:9) / 2),
    double = as.character(numbers), integer = as.character(c(100000L, NA, 1:8)),
    counter = as.character(10:1)
  ))
}
saveRDS(recipes(), "recipes.rds")
saveRDS(list2DF(lapply(recipes(), function(x) unlist(as.list(x)))), "spelled_out.rds")
saveRDS(1:1e9, "billion.rds")
saveRDS(list2DF(setNames(rep(list(1:1e7), 100), 1:100)), "billion_cells.rds")

d <- data.frame(x = c(1.5, 2.5))
saveRDS(d, "zstd.rds", compress = "zstd")
crowd <- list2env(c(setNames(as.list(1:1500), paste0("v", 1:1500)), list(d = d, long = 1:1e9)))
save(list = ls(crowd), envir = crowd, file = "crowd.RData", compress = "xz")
bytes <- as.raw(1:3)
save(d, bytes, file = "raw.RData")

answers <- c(no = 1, maybe = 2, yes = 3, refused = -99)
survey <- data.frame(
  whole = haven::labelled_spss(c(1L, -99L, 3L), c(no = 1L, refused = -99L), na_values = -99L),
  item = haven::labelled_spss(c(3, -99, 1), answers, na_range = c(-100, -90)),
  word = haven::labelled_spss(c("a", "x", "b"), c(first = "a"), na_values = "x"),
  day = as.Date(c("2024-02-01", NA, "1850-12-31")),
  moment = as.POSIXct(c("2024-02-01 12:30:01.25", NA, "1950-01-01 00:00:00"), tz = "UTC"),
  took = hms::hms(c(1, 25 * 3600, NA))
)
saveRDS(survey, "survey.rds")
haven::write_sav(survey, "survey.sav")
stata <- survey[c("day", "moment")]
stata$item <- haven::labelled(c(3, haven::tagged_na("a"), 1), c(answers, gone = haven::tagged_na("a")))
attr(stata$day, "format.stata") <- "%tdDD/NN/CCYY"
attr(stata$moment, "format.stata") <- "%tcDDmonCCYY_HH:MM:SS"
haven::write_dta(stata, "survey.dta")
