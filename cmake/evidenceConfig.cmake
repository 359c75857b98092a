include(CMakeFindDependencyMacro)

if(NOT TARGET Eigen3::Eigen)
  find_dependency(Eigen3 NO_MODULE)
endif()
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/evidenceTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Compiled.cmake")
