# Runs examples/mpi/shards.cpp under mpiexec in each of the cases of shards.cmake, and families.cpp.

if(NOT MPIEXEC_EXECUTABLE)
  return()
endif()
add_custom_target(evidence_mpi_tests ALL)
add_dependencies(evidence_mpi_tests evidence_example_mpi_shards)

# Open MPI 4 and 5: allow root and more ranks than cores, and keep to shared memory and loopback.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_plm=isolated
  OMPI_MCA_oob_tcp_if_include=lo HWLOC_COMPONENTS=-gl)

foreach(case IN ITEMS same_answer bad_data missing_file mismatched_shapes no_rows)
  add_test(NAME mpi_${case}
    COMMAND ${CMAKE_COMMAND} -DCASE=${case} -DMPIEXEC=${MPIEXEC_EXECUTABLE}
      -DPROGRAM=$<TARGET_FILE:evidence_example_mpi_shards> -P ${CMAKE_CURRENT_SOURCE_DIR}/shards.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${case})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${case})
  set_tests_properties(mpi_${case} PROPERTIES ENVIRONMENT "${environment}" RESOURCE_LOCK mpiexec)
endforeach()

add_executable(evidence_mpi_families families.cpp)
target_link_libraries(evidence_mpi_families PRIVATE evidence_program evidence::compiled MPI::MPI_CXX)
add_test(NAME mpi_families COMMAND ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:evidence_mpi_families>)
set_tests_properties(mpi_families PROPERTIES
  ENVIRONMENT "${environment}" RESOURCE_LOCK mpiexec TIMEOUT 300)
