# Mixed models from the file to the report, beside lme4: Rscript mixed_models.R COMMAND DATA [NAME...]
# DATA is the folder of public tables. R's times leave out its start and the loading of lme4.

arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(lme4))

generated <- function(rows, slopes) {
  set.seed(1)
  levels <- rows / 10
  table <- data.frame(a = sample(levels, rows, TRUE), b = sample(1000, rows, TRUE), x = round(rnorm(rows), 4))
  offsets <- rnorm(levels)
  other <- if (slopes) (0.3 * offsets + rnorm(levels, 0, 0.4))[table$a] * table$x else rnorm(1000, 0, 0.5)[table$b]
  table$y <- round(table$x + offsets[table$a] + other + rnorm(rows), 4)
  path <- tempfile(fileext = ".csv")
  write.csv(table, path, row.names = FALSE)
  path
}
public <- function(name) file.path(arguments[2], "grouped", paste0(name, ".csv"))
slopes <- "fixed(x) + factor(a, slopes=[x])"

problems <- list(
  chem97 = list(function() public("chem97"), "fixed(gcsescore) + factor(lea) + factor(school)",
                score ~ gcsescore + (1 | lea) + (1 | school)),
  insteval = list(function() public("insteval"), "fixed(service) + factor(s) + factor(d) + factor(dept)",
                  y ~ service + (1 | s) + (1 | d) + (1 | dept)),
  verbagg = list(function() public("verbagg"), "fixed(Anger, Gender, btype, situ) + factor(id) + factor(item)",
                 r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)),
  crossed = list(function() generated(1e6, FALSE), "fixed(x) + factor(a) + factor(b)", y ~ x + (1 | a) + (1 | b)),
  slopes = list(function() generated(1e6, TRUE), slopes, y ~ x + (x | a)),
  tenfold = list(function() generated(1e7, TRUE), slopes, y ~ x + (x | a))
)

cat("\n| problem | seconds | MB | saved MB | lme4's seconds | ratio | log evidence | lme4's |\n|---|---|---|---|---|---|---|---|\n")
for (name in if (length(arguments) > 2) arguments[-(1:2)] else names(problems)) {
  path <- problems[[name]][[1]]()
  if (!file.exists(path)) next
  formula <- problems[[name]][[3]]
  fit <- c(arguments[1], "fit", shQuote(path), "--target", all.vars(formula)[1], "--terms", shQuote(problems[[name]][[2]]),
           if (name == "verbagg") "--family binomial")
  memory <- tempfile()
  ours <- median(replicate(5, system.time(system2("/usr/bin/time", c("-f %M -o", memory, fit), stdout = FALSE, stderr = FALSE))[[3]]))
  saved <- tempfile()
  report <- system2(fit[1], c(fit[-1], "--json --save", saved), stdout = TRUE, stderr = FALSE)
  evidence <- sub(".*: *([-0-9.e]+).*", "\\1", grep('"log_evidence"', report, value = TRUE)[1])

  model <- NULL
  peer <- function() {
    table <- read.csv(path, stringsAsFactors = TRUE)
    model <<- if (name == "verbagg") glmer(formula, table, binomial) else lmer(formula, table)
    capture.output(print(summary(model)))
  }
  theirs <- if (name == "tenfold") NA else median(replicate(if (ours > 0.5) 1 else 3, system.time(suppressWarnings(peer()))[[3]]))
  cat(sprintf("| %s | %.3f | %.0f | %.1f | %.2f | %.1f | %.4f | %.4f |\n", name, ours, scan(memory, quiet = TRUE) / 1024,
              file.size(saved) / 1e6, theirs, theirs / ours, as.numeric(evidence), if (is.null(model)) NA else logLik(model)))
}
