# shellcheck shell=bash disable=SC2034
# What the stages share. They run from the root of the checkout.
set -euo pipefail
shopt -s nullglob
# shellcheck source=cmake/build.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/build.sh"
cd "$root"

work=${EVIDENCE_CI_DIR:-$root/build/ci}
conda_prefix=$work/conda
mkdir -p "$work"

# For the stages that call a compiler without CMake.
flags=(-std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -pthread
  -Iinclude -Iexamples -Itests -isystem /usr/include/eigen3 -DOMPI_SKIP_MPICXX)
if command -v mpicxx >/dev/null; then
  for directory in $(mpicxx --showme:incdirs); do flags+=(-isystem "$directory"); done
fi

# files PATTERN...: the project's files that match, committed or not.
files() {
  git ls-files --cached --others --exclude-standard -- "$@" | sort
}

# Several stages link this evidence::compiled, for g++ and Debian's Eigen. The first builds it.
compiled_library=$work/tests/libevidence_compiled.a
build_compiled_library() (
  flock 9
  [[ ! -f ${logs:-}/library.built ]] || return 0
  CXX=g++ configure "$work/tests" "" -DCMAKE_CXX_FLAGS=-Werror -DEVIDENCE_BUILD_EXAMPLES=OFF
  build "$work/tests" --target evidence_compiled
  [[ -z ${logs:-} ]] || touch "$logs/library.built"
) 9>"$work/library.lock"

# fails_saying TEXT COMMAND...: the command must fail, with that text in its output.
fails_saying() {
  local output
  if output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
    printf '%s\nThis should have failed, saying "%s": %s\n' "$output" "$1" "${*:2}"
    return 1
  fi
}

# sanitized_tests NAME FLAGS [CMAKE_OPTION...]: the tests under clang++ as C++20, with Eigen 5
# and Catch2 3 where .ci/run could install them. Optimising instrumented code would take longer
# than it saves.
sanitized_tests() {
  [[ -d $conda_prefix ]] || echo "Skipped Eigen 5 and Catch2 3: they need micromamba"
  CXX=clang++ EVIDENCE_BUILD_DIR=$work/$1 tests/run -DCMAKE_CXX_STANDARD=20 \
    -DCMAKE_PREFIX_PATH="$conda_prefix" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
    -DCMAKE_CXX_FLAGS="-O0 -Werror $2 -fno-sanitize-recover=all" \
    -DEVIDENCE_LIBRARY_OPTIONS='-O0;-UNDEBUG' "${@:3}"
}
