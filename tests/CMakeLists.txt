# Every .cpp file under tests/ is picked up, except in the folders that build on their own.

set(EVIDENCE_TEST_FILTER "." CACHE STRING "Build only the test files whose path matches this regex")
set(EVIDENCE_TEST_BATCHES 2 CACHE STRING "How many translation units the library's tests make")
set(EVIDENCE_KERNEL_TEST_OPTIONS "" CACHE STRING "More compiler options for the tests in detail/")

include(${Catch2_DIR}/Catch.cmake)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH beside_checkout)

# What a test links: Catch2 with a main function, and the places of its files.
add_library(evidence_test_support INTERFACE)
target_include_directories(evidence_test_support INTERFACE .)
target_link_libraries(evidence_test_support INTERFACE evidence_program
  $<TARGET_NAME_IF_EXISTS:nlohmann_json::nlohmann_json>)
target_compile_definitions(evidence_test_support INTERFACE
  EVIDENCE_CATCH_VERSION=${Catch2_VERSION_MAJOR}
  EVIDENCE_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  EVIDENCE_SHARED_DIR="${beside_checkout}/shared")

if(Catch2_VERSION VERSION_LESS 3)
  add_library(evidence_test_main STATIC support/main.cpp)
  target_include_directories(evidence_test_main PRIVATE .)
  target_compile_definitions(evidence_test_main PRIVATE EVIDENCE_CATCH_VERSION=2)
  target_link_libraries(evidence_test_main PUBLIC Catch2::Catch2)
  target_link_libraries(evidence_test_support INTERFACE evidence_test_main)
else()
  target_link_libraries(evidence_test_support INTERFACE Catch2::Catch2WithMain)
  # A prebuilt Catch2, such as conda-forge's, may need the newer C++ runtime that lies beside it.
  target_link_directories(evidence_test_support INTERFACE $<TARGET_FILE_DIR:Catch2::Catch2>)
endif()

# Files are compiled in batches, because most of the time goes on templates that they share.
function(evidence_add_tests target batches)
  math(EXPR batch_size "(${ARGC} - 2 + ${batches} - 1) / ${batches}")
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch_size})
  target_link_libraries(${target} PRIVATE evidence_test_support)
  catch_discover_tests(${target} PROPERTIES SKIP_RETURN_CODE 4 TIMEOUT 600)
endfunction()

file(GLOB_RECURSE library_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER library_tests EXCLUDE REGEX "^(benchmarks/|consumer/|fuzz/|mpi/|support/main\\.cpp)")
list(FILTER library_tests INCLUDE REGEX "${EVIDENCE_TEST_FILTER}")
if(NOT nlohmann_json_FOUND)
  list(FILTER library_tests EXCLUDE REGEX "^io/")
endif()
set(command_tests ${library_tests})
list(FILTER command_tests INCLUDE REGEX "^command/")
set(kernel_tests ${library_tests})
list(FILTER kernel_tests INCLUDE REGEX "^detail/")

if(EVIDENCE_HEADER_ONLY_TESTS)
  list(FILTER library_tests EXCLUDE REGEX "^command/")
  set(kernel_tests "")
else()
  list(FILTER library_tests EXCLUDE REGEX "^(command|detail)/")
endif()

if(library_tests)
  evidence_add_tests(evidence_tests ${EVIDENCE_TEST_BATCHES} ${library_tests})
  if(EVIDENCE_HEADER_ONLY_TESTS)
    evidence_optimise(evidence_tests)
  else()
    target_link_libraries(evidence_tests PRIVATE evidence::compiled)
  endif()
endif()

# The kernels are tested as users build them: from the headers, at -O2.
if(kernel_tests)
  evidence_add_tests(evidence_kernel_tests 1 ${kernel_tests})
  if(evidence_warnings)
    target_compile_options(evidence_kernel_tests PRIVATE -O2 ${EVIDENCE_KERNEL_TEST_OPTIONS})
  endif()
endif()

if(command_tests AND TARGET evidence_command_parts)
  evidence_add_tests(evidence_command_tests 1 ${command_tests})
  target_link_libraries(evidence_command_tests PRIVATE evidence_command_parts)
  add_dependencies(evidence_command_tests evidence_command)
  target_compile_definitions(evidence_command_tests PRIVATE
    EVIDENCE_COMMAND="$<TARGET_FILE:evidence_command>")
endif()

if(MPI_CXX_FOUND AND "mpi/" MATCHES "${EVIDENCE_TEST_FILTER}"
   AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/mpi/CMakeLists.txt)
  add_subdirectory(mpi)
endif()
