# A project of its own, so that the library is built as its users build it: with plain -O2.
cmake_minimum_required(VERSION 3.21)
project(evidence_benchmarks LANGUAGES CXX)

add_subdirectory(../.. evidence)

find_path(MLPACK_INCLUDE mlpack.hpp)
find_path(CEREAL_INCLUDE cereal/cereal.hpp)
find_path(CBLAS_INCLUDE openblas_config.h)
find_library(OPENBLAS openblas)
find_package(OpenMP QUIET)
find_package(dlib QUIET)

# The peers get their best build.
add_library(native_peers STATIC native_peers.cpp)
target_compile_features(native_peers PRIVATE cxx_std_17)
target_compile_options(native_peers PRIVATE -O3 -march=native -DNDEBUG)
if(OPENBLAS AND CBLAS_INCLUDE)
  target_compile_definitions(native_peers PRIVATE EVIDENCE_HAVE_OPENBLAS)
  target_include_directories(native_peers SYSTEM PRIVATE ${CBLAS_INCLUDE})
  target_link_libraries(native_peers PRIVATE ${OPENBLAS})
  if(MLPACK_INCLUDE AND CEREAL_INCLUDE)
    target_compile_definitions(native_peers PRIVATE EVIDENCE_HAVE_MLPACK ARMA_DONT_USE_WRAPPER)
    target_include_directories(native_peers SYSTEM PRIVATE ${MLPACK_INCLUDE} ${CEREAL_INCLUDE})
    target_link_libraries(native_peers PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  endif()
endif()

foreach(name speed relevance sparse additive families automatic held_out)
  add_executable(${name} ${name}.cpp)
  target_compile_options(${name} PRIVATE -O2)
  target_compile_definitions(${name} PRIVATE EVIDENCE_BENCHMARKS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE evidence::evidence)
endforeach()

target_link_libraries(speed PRIVATE native_peers)
if(dlib_FOUND)
  target_compile_definitions(relevance PRIVATE EVIDENCE_HAVE_DLIB)
  target_link_libraries(relevance PRIVATE dlib::dlib)
endif()

# One program three ways, for what a Debug build costs.
foreach(name optimised debug_header_only debug_compiled)
  add_executable(${name} debug_speed.cpp)
  target_link_libraries(${name} PRIVATE evidence::evidence)
endforeach()
target_compile_options(optimised PRIVATE -O2 -DNDEBUG)
target_link_libraries(debug_compiled PRIVATE evidence::compiled)
