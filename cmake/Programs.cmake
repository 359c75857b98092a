# Dependencies and flags of the project's own programs. None of this reaches a user of the library.

# The run scripts read this list to learn which Debian packages to install.
set(missing_list ${PROJECT_BINARY_DIR}/missing-packages.txt)
file(WRITE ${missing_list} "")

macro(evidence_look_for package debian_package)
  find_package(${package} QUIET NO_MODULE)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} was not found (Debian: ${debian_package}); what needs it is left out")
    file(APPEND ${missing_list} "${debian_package}\n")
  endif()
endmacro()

if(NOT TARGET Eigen3::Eigen)
  evidence_look_for(Eigen3 libeigen3-dev)
endif()
evidence_look_for(CLI11 libcli11-dev)
evidence_look_for(nlohmann_json nlohmann-json3-dev)
evidence_look_for(FastFloat libfast-float-dev)
if(EVIDENCE_BUILD_TESTS)
  evidence_look_for(Catch2 catch2)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()

set(EVIDENCE_LIBRARY_OPTIONS "" CACHE STRING
    "Options that overrule those of evidence::compiled, such as -O0;-UNDEBUG under a sanitizer")
option(EVIDENCE_HEADER_ONLY_TESTS "Build the tests without evidence::compiled" OFF)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  set(evidence_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
endif()

# Every test and example links this: the library, with warnings.
add_library(evidence_program INTERFACE)
target_link_libraries(evidence_program INTERFACE evidence::evidence)
target_compile_options(evidence_program INTERFACE ${evidence_warnings})

# For a target that does its own arithmetic, which without optimisation is too slow. A build type or
# a level in the flags is respected. Assertions stay on.
function(evidence_optimise target)
  if(evidence_warnings AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(${target} PRIVATE -O1)
  endif()
endfunction()
