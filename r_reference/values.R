# The R end of oddpoint.bridge.values: values travel as plain lists, numbers as bare vectors.

.encode <- function(x) {
  if (is.null(x)) return(list(type = "NULL"))
  if (is.list(x)) {
    return(Filter(Negate(is.null), list(
      type = if (is.data.frame(x)) "data.frame" else "list",
      names = names(x),
      data = unname(lapply(x, .encode))
    )))
  }
  if (is.character(x)) return(list(type = "character", data = enc2utf8(as.vector(x))))
  Filter(Negate(is.null), list(
    type = typeof(x),
    data = if (is.double(x)) as.double(x) else as.integer(x),
    dim = if (length(dim(x)) > 1) unname(dim(x)),
    levels = levels(x)
  ))
}

.decode <- function(x) {
  if (x$type == "NULL") return(NULL)
  if (x$type == "character") return(x$data)
  if (x$type %in% c("list", "data.frame")) {
    items <- stats::setNames(lapply(x$data, .decode), x$names)
    return(if (x$type == "list") items else list2DF(items))
  }
  value <- as.vector(x$data, x$type)
  if (!is.null(x$dim)) dim(value) <- as.integer(x$dim)
  if (!is.null(x$levels)) value <- structure(value, levels = x$levels, class = "factor")
  value
}

# Each request starts afresh: default generators, seed 1 and an empty environment.
.answer <- function(request) {
  tryCatch({
    helpers <- new.env(parent = globalenv())
    for (script in request$scripts) sys.source(script, helpers, keep.source = FALSE)
    scope <- list2env(.decode(request$inputs), parent = helpers)
    set.seed(1, "default", "default", "default")
    list(value = .encode(suppressWarnings(eval(str2expression(request$code), scope))))
  }, error = function(e) list(error = conditionMessage(e)))
}

.versions <- function() {
  packages <- c("robustbase", "dbscan", "ggplot2", "performance", "psych", "rstatix")
  present <- Filter(function(name) nzchar(system.file(package = name)), packages)
  c(
    list(
      R = as.character(getRversion()),
      platform = R.version$platform,
      BLAS = basename(extSoftVersion()[["BLAS"]]),
      LAPACK = La_version()
    ),
    sapply(present, utils::packageDescription, fields = "Version", simplify = FALSE)
  )
}
