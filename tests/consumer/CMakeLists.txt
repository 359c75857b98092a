# A project of a user's. ROUTE says how it gets the library: package, subdirectory or fetch.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "package")
  find_package(evidence 0.1 REQUIRED)
elseif(ROUTE STREQUAL "subdirectory")
  add_subdirectory(${CHECKOUT} evidence)
else()
  include(FetchContent)
  FetchContent_Declare(evidence GIT_REPOSITORY file://${CHECKOUT} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(evidence)
endif()

add_executable(consumer main.cpp second.cpp)
target_link_libraries(consumer PRIVATE evidence::evidence)

# These are built on request.
foreach(name IN ITEMS compiled compiled_fast compiled_mismatch)
  add_executable(${name} EXCLUDE_FROM_ALL tour.cpp)
  target_link_libraries(${name} PRIVATE evidence::compiled)
endforeach()
target_compile_options(compiled_fast PRIVATE -O2 -ffast-math)
target_compile_definitions(compiled_mismatch PRIVATE EIGEN_DONT_VECTORIZE)

foreach(kind COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_OPTIONS)
  get_target_property(flags evidence::evidence INTERFACE_${kind})
  if(flags)
    message(FATAL_ERROR "evidence passes on flags: ${flags}")
  endif()
endforeach()

if(NOT ROUTE STREQUAL "package")
  get_directory_property(targets DIRECTORY ${evidence_SOURCE_DIR} BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY ${evidence_SOURCE_DIR} SUBDIRECTORIES)
  if(folders OR NOT targets STREQUAL "evidence;evidence_compiled")
    message(FATAL_ERROR "evidence adds more than its libraries: ${targets} ${folders}")
  endif()
endif()
