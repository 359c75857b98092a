# The target evidence::compiled. Its sources are installed too, because it is always built in the
# project that links it: only there can it have the same Eigen and the same -march.

if(TARGET evidence_compiled)
  return()
endif()

# The longer file comes first, so that a parallel build starts it first.
add_library(evidence_compiled STATIC EXCLUDE_FROM_ALL
  ${CMAKE_CURRENT_LIST_DIR}/compiled/rest.cpp ${CMAKE_CURRENT_LIST_DIR}/compiled/fit.cpp)
set_target_properties(evidence_compiled PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF INTERPROCEDURAL_OPTIMIZATION OFF)
target_link_libraries(evidence_compiled PUBLIC evidence::evidence)
target_compile_definitions(evidence_compiled PUBLIC EVIDENCE_COMPILED PRIVATE NDEBUG)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # These follow the project's own flags, and so overrule them.
  target_compile_options(evidence_compiled PRIVATE -O2 -fno-fast-math -fno-lto)
  if(NOT evidence_has_programs)
    # Another project's choice of warnings, and its -Werror, are not meant for these files.
    target_compile_options(evidence_compiled PRIVATE -w)
  endif()
endif()

# Of the copies of an inline function, a linker keeps the first. Link options precede the user's
# objects, so the library never ends up calling a copy made under -O0 or -ffast-math.
target_link_options(evidence_compiled INTERFACE $<TARGET_OBJECTS:evidence_compiled>)

# Imported rather than an alias, so that a user's library can link it and still be exported.
add_library(evidence::compiled INTERFACE IMPORTED GLOBAL)
target_link_libraries(evidence::compiled INTERFACE evidence_compiled)
