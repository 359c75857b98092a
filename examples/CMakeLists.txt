# Each NAME.cpp here becomes the program NAME in the build's examples/ folder, and mpi/NAME.cpp
# becomes mpi/NAME. The sources in command/ make the program `evidence`.

if(NOT EVIDENCE_BUILD_EXAMPLES)
  set(on_request EXCLUDE_FROM_ALL)
endif()

file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp mpi/*.cpp)
if(NOT MPI_CXX_FOUND)
  list(FILTER examples EXCLUDE REGEX "^mpi/")
endif()

foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH folder)
  string(REGEX REPLACE "\\.cpp$" "" target "evidence_example_${source}")
  string(REPLACE "/" "_" target ${target})

  add_executable(${target} ${on_request} ${source})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  target_include_directories(${target} PRIVATE .)
  target_link_libraries(${target} PRIVATE evidence_program
    $<TARGET_NAME_IF_EXISTS:nlohmann_json::nlohmann_json>)
  evidence_optimise(${target})
  # Additive models are the slowest part to compile, so their examples share the command's library.
  file(STRINGS ${source} additive_calls REGEX "fit_additive")
  if(additive_calls)
    target_link_libraries(${target} PRIVATE evidence::compiled)
  endif()
  if(folder STREQUAL "mpi")
    target_link_libraries(${target} PRIVATE MPI::MPI_CXX)
  endif()
endforeach()

if(NOT (CLI11_FOUND AND nlohmann_json_FOUND AND FastFloat_FOUND))
  if(EVIDENCE_INSTALL_COMMAND)
    message(FATAL_ERROR "The evidence command needs CLI11, nlohmann/json and fast_float")
  endif()
  return()
endif()

add_library(evidence_command_headers INTERFACE)
target_include_directories(evidence_command_headers INTERFACE .)
target_link_libraries(evidence_command_headers INTERFACE evidence_program evidence::compiled
  CLI11::CLI11 nlohmann_json::nlohmann_json FastFloat::fast_float)

# The library does the arithmetic, and these files the other work for each number. The rest is much
# of the compile time and little of the run time, so it is optimised only in a command to install.
file(GLOB_RECURSE hot CONFIGURE_DEPENDS
  command/table/*.cpp command/blocks.cpp command/saved_model.cpp)
file(GLOB rest CONFIGURE_DEPENDS command/*.cpp)
list(REMOVE_ITEM rest ${hot})
add_library(evidence_command_parts OBJECT EXCLUDE_FROM_ALL ${hot})
add_library(evidence_command_rest OBJECT EXCLUDE_FROM_ALL ${rest})
foreach(target evidence_command_parts evidence_command_rest)
  target_link_libraries(${target} PUBLIC evidence_command_headers)
  # These compile beside the library rather than after it, and parse what they share once.
  set_target_properties(${target} PROPERTIES OPTIMIZE_DEPENDENCIES ON UNITY_BUILD ON)
endforeach()
set_source_files_properties(command/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
evidence_optimise(evidence_command_parts)

if(EVIDENCE_INSTALL_COMMAND)
  set(on_request "")
  evidence_optimise(evidence_command_rest)
elseif(evidence_warnings)
  target_compile_options(evidence_command_rest PRIVATE -O0)
endif()
add_executable(evidence_command ${on_request}
  $<TARGET_OBJECTS:evidence_command_parts> $<TARGET_OBJECTS:evidence_command_rest>)
set_target_properties(evidence_command PROPERTIES OUTPUT_NAME evidence)
target_link_libraries(evidence_command PRIVATE evidence_command_headers)
if(EVIDENCE_INSTALL_COMMAND)
  install(TARGETS evidence_command)
endif()
