cmake_minimum_required(VERSION 3.21)
project(evidence_regression LANGUAGES CXX)

# An sdist has the library within it, and a checkout has it in the folder above.
set(library ${PROJECT_SOURCE_DIR}/library)
if(NOT EXISTS ${library})
  set(library ${PROJECT_SOURCE_DIR}/..)
endif()
if(NOT EXISTS ${library}/include/evidence)
  message(FATAL_ERROR "evidence-regression is built on the C++ library in the folder above it, "
                      "so install it from a whole checkout: pip install ./python")
endif()

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)  # pyproject.toml has the range of versions

find_package(Eigen3 QUIET NO_MODULE)
find_package(nlohmann_json 3 QUIET NO_MODULE)
if(NOT Eigen3_FOUND OR NOT nlohmann_json_FOUND)
  message(FATAL_ERROR
    "evidence-regression needs the headers of Eigen and nlohmann/json. Install them with one of\n"
    "  apt-get install libeigen3-dev nlohmann-json3-dev\n"
    "  dnf install eigen3-devel json-devel\n"
    "  brew install eigen nlohmann-json\n"
    "  conda install -c conda-forge eigen nlohmann_json\n"
    "or name the prefix that has them in the environment variable CMAKE_PREFIX_PATH.")
endif()

add_subdirectory(${library} library)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE binding/module.cpp binding/files.cpp)
target_link_libraries(_core PRIVATE nlohmann_json::nlohmann_json)

# The numerics are in the library, so only the binding's loops over arrays repay optimising.
set(EVIDENCE_BINDING_OPTIONS "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O1;-ftree-vectorize>"
    CACHE STRING "Options for the binding alone")
target_compile_options(_core PRIVATE ${EVIDENCE_BINDING_OPTIONS})

set(EVIDENCE_COMPILED_LIBRARY "" CACHE FILEPATH
    "A libevidence_compiled.a from the same sources, compiler and Eigen, to save building it")
if(EVIDENCE_COMPILED_LIBRARY)
  target_link_libraries(_core PRIVATE evidence::evidence ${EVIDENCE_COMPILED_LIBRARY})
  target_compile_definitions(_core PRIVATE EVIDENCE_COMPILED)
else()
  target_link_libraries(_core PRIVATE evidence::compiled)
endif()

install(TARGETS _core DESTINATION evidence_regression)
if(SKBUILD)
  install(FILES ${library}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()

add_executable(benchmark_fit EXCLUDE_FROM_ALL benchmark/fit.cpp)
target_link_libraries(benchmark_fit PRIVATE evidence::compiled)
