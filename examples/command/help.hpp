#pragma once

// What --help prints below the options. CLI11 is not given these, since its later versions reflow
// them.

namespace command::help {

inline constexpr const char* fit_examples = R"(Examples:
  evidence fit wine.csv --target quality --save wine.json
  evidence fit cars.csv --target mpg --auto --plot effects.png
  evidence fit trial.csv --target y --terms 'smooth(dose) + factor(site)' --noise robust
  evidence fit cover.csv --target claims --family poisson --exposure years --terms auto
  evidence fit curve.txt --target 2 --basis gaussian:20 --plot curve.png
  evidence fit co2.csv --target ppm --inputs year --basis legendre:2+fourier:2,period=1
  zcat big.csv.gz | evidence fit - --target y --prior ard --json
)";

inline constexpr const char* predict_examples = R"(Examples:
  evidence predict wine.json new.csv > predictions.csv
  evidence predict curve.json grid.csv --exact --level 0.9 --with-inputs
)";

inline constexpr const char* score_examples = R"(Example:
  evidence score wine.json held_out.csv --json
)";

inline constexpr const char* validate_examples = R"(Examples:
  evidence validate cars.csv --target mpg --auto
  evidence validate trial.csv --target y --auto --group patient
  evidence validate sales.csv --target units --auto --last 28 --time date --folds 3
)";

inline constexpr const char* compare_examples = R"(Examples:
  evidence compare trial.csv --target y --terms 'linear(dose)' --terms 'smooth(dose)'
  evidence compare curve.txt --target 2 --basis linear --basis polynomial:3 --basis gaussian:9
)";

inline constexpr const char* models = R"(A column is a name, or a number counted from 1.

A basis is one of these, or several joined by +:
  linear                 the inputs themselves
  polynomial:DEGREE      all products of the inputs up to that degree
  legendre:DEGREE        orthogonal polynomials of each input
  gaussian:COUNT         bumps along each input's range, on a grid; takes ,width=W
  sigmoid:COUNT          steps along each input's range; takes ,width=W
  bspline:COUNT          cubic splines along each input's range
  fourier:COUNT,period=P cosines and sines of each input
Adding ,input=COLUMN keeps a part to that input.

Terms are joined by +, and a:b is the product of two. Each has a prior of its own:
  fixed(x, ...)          slopes that are not shrunk, or a category's contrasts; takes baseline=LEVEL
  linear(x, ...)         slopes that are
  factor(x)              an offset for each level of text, flags or numbers
  factor(g, slopes=[x])  and a slope for each, with their correlation
  smooth(x)              a curve; takes size=N
  periodic(x, period=P)  a curve that repeats; for dates P may be day, week or year
  walk(x)                a random walk, for a series that drifts
  fade(x)                swings of a series that die away
  surface(x, z, ...)     a smooth function of several inputs
A name with spaces or signs goes in backquotes.

)";

inline constexpr const char* overview = R"(Examples:
  evidence fit wine.csv --target quality --save wine.json
  evidence fit cars.csv --target mpg --auto --plot effects.png
  evidence predict wine.json new.csv > predictions.csv
  evidence score wine.json held_out.csv
  evidence validate cars.csv --target mpg --auto
  evidence compare curve.txt --target 2 --basis polynomial:3 --basis gaussian:9

For a command's options, run it with --help.
)";

}  // namespace command::help
