# The peers of additive.cpp and families.cpp: Rscript additive_peer.R TASK FILE ROWS COLUMNS prints one line of numbers.
# FILE holds raw doubles: X by rows, and then the target.

arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[3])
columns <- as.integer(arguments[4])
numbers <- readBin(arguments[2], "double", rows * (columns + 1))
data <- as.data.frame(matrix(numbers[seq_len(rows * columns)], rows, byrow = TRUE))
data$y <- numbers[rows * columns + seq_len(rows)]

least_seconds <- function(runs, work) {
  min(replicate(runs, {
    start <- Sys.time()
    work()
    as.numeric(Sys.time() - start, units = "secs")
  }))
}

# The root mean square error, and the share within the 95% interval.
score <- function(error, variance) c(sqrt(mean(error^2)), mean(error^2 <= qnorm(0.975)^2 * variance))

# Sets of 400 rows, whose V5 is the truth. The band is that of the link.
accuracy <- function(family) {
  rowMeans(sapply(split(data, (seq_len(rows) - 1) %/% 400), function(set) {
    fit <- mgcv::gam(y ~ s(V1) + s(V2) + s(V3) + s(V4), family, set, method = "REML")
    link <- predict(fit, se.fit = TRUE)
    c(score(fitted(fit) - set$V5, 0)[1], score(link$fit - family$linkfun(set$V5), link$se.fit^2)[2])
  }))
}

# With one thread or all, whichever is quicker.
bam <- function(family) {
  formula <- reformulate(sprintf("s(V%d, bs = 'cr', k = 20)", 1:4), "y")
  loadNamespace("mgcv")
  min(sapply(unique(c(1, parallel::detectCores())), function(threads) {
    least_seconds(if (rows > 1e5) 1 else 10,
                  function() mgcv::bam(formula, family, data, discrete = TRUE, nthreads = threads))
  }))
}

tasks <- list(
  accuracy = function() accuracy(gaussian()),
  accuracy_binomial = function() accuracy(binomial()),
  accuracy_poisson = function() accuracy(poisson()),
  bam = function() bam(gaussian()),
  bam_binomial = function() bam(binomial()),
  co2 = function() {
    data$season <- data$V1 %% 1
    blocks <- do.call(rbind, lapply(rows - 24 * (18:1), function(known) {
      fit <- mgcv::gam(y ~ s(V1, bs = "cr", k = 40) + s(season, bs = "cc", k = 12),
                       knots = list(season = c(0, 1)), data = data[seq_len(known), ], method = "REML")
      ahead <- data[known + 1:24, ]
      forecast <- predict(fit, ahead, se.fit = TRUE)
      cbind(forecast$fit - ahead$y, forecast$se.fit^2 + fit$sig2)
    }))
    score(blocks[, 1], blocks[, 2])
  },
  # The seconds, and the restricted log likelihood.
  lmer = function() {
    data[1:2] <- lapply(data[1:2], factor)
    loadNamespace("lme4")
    fit <- NULL
    seconds <- least_seconds(3, function() fit <<- lme4::lmer(y ~ (1 | V1) + (1 | V2), data))
    c(seconds, logLik(fit))
  }
)
cat(sprintf("%.12g", tasks[[arguments[1]]]()), "\n")
