# For find_package(bary): bary::bary and bary::io are shared, and bary::NAME_static are static.
include("${CMAKE_CURRENT_LIST_DIR}/baryTargets.cmake")
