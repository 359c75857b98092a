cmake_minimum_required(VERSION 3.21)

file(STRINGS include/evidence/version.hpp evidence_version REGEX "define EVIDENCE_VERSION_STRING")
string(REGEX MATCH "[0-9.]+" evidence_version "${evidence_version}")
project(evidence VERSION ${evidence_version} LANGUAGES CXX
        DESCRIPTION "Bayesian linear regression that sets its own regularisation")

option(EVIDENCE_BUILD_TESTS "Build the tests, if Catch2 is found" ${PROJECT_IS_TOP_LEVEL})
option(EVIDENCE_BUILD_EXAMPLES "Build the examples and the command" ${PROJECT_IS_TOP_LEVEL})
option(EVIDENCE_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})
option(EVIDENCE_INSTALL_COMMAND "Build and install the evidence command" OFF)

include(GNUInstallDirs)

if(EVIDENCE_BUILD_TESTS OR EVIDENCE_BUILD_EXAMPLES OR EVIDENCE_INSTALL_COMMAND)
  set(evidence_has_programs ON)
  include(cmake/Programs.cmake)
else()
  set(evidence_has_programs OFF)
endif()

# No single version request accepts both Eigen 3.4 and 5, so detail/build.hpp checks the version.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()
find_package(Threads REQUIRED)

add_library(evidence INTERFACE)
add_library(evidence::evidence ALIAS evidence)
target_include_directories(evidence INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(evidence INTERFACE cxx_std_17)
target_link_libraries(evidence INTERFACE Eigen3::Eigen Threads::Threads)

include(cmake/Compiled.cmake)

if(EVIDENCE_INSTALL)
  include(cmake/Install.cmake)
endif()

if(evidence_has_programs)
  target_compile_options(evidence_compiled PRIVATE ${evidence_warnings} ${EVIDENCE_LIBRARY_OPTIONS})
  add_subdirectory(examples)
endif()

if(EVIDENCE_BUILD_TESTS AND Catch2_FOUND)
  enable_testing()
  add_subdirectory(tests)
endif()
