# Each peer is optional. An Embree installed under the build folder's embree/ comes first.
file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
list(FILTER bench_sources EXCLUDE REGEX "/common\\.c$")
add_library(bench_common STATIC common.c)
bary_configure(bench_common)
target_link_libraries(bench_common PUBLIC bary bary_io)

add_executable(bench ${bench_sources})
bary_configure(bench)
target_include_directories(bench PRIVATE ../tests)
target_link_libraries(bench PRIVATE bench_common ${CMAKE_DL_LIBS})

find_package(OpenGL QUIET COMPONENTS OpenGL EGL)
if(TARGET OpenGL::OpenGL AND TARGET OpenGL::EGL)
  target_compile_definitions(bench PRIVATE BENCH_LLVMPIPE)
  target_link_libraries(bench PRIVATE OpenGL::OpenGL OpenGL::EGL)
endif()

find_package(OpenMP QUIET)
unset(embree_library CACHE)
unset(embree_headers CACHE)
find_library(embree_library NAMES embree4 embree3 HINTS ${CMAKE_BINARY_DIR}/embree/lib)
if(OpenMP_C_FOUND AND embree_library MATCHES "libembree([34])")
  target_compile_definitions(bench PRIVATE BENCH_EMBREE=${CMAKE_MATCH_1})
  find_path(embree_headers embree${CMAKE_MATCH_1}/rtcore.h HINTS ${CMAKE_BINARY_DIR}/embree/include)
  target_include_directories(bench SYSTEM PRIVATE ${embree_headers})
  target_link_libraries(bench PRIVATE ${embree_library} ${OpenMP_C_FLAGS})
  target_compile_options(bench PRIVATE ${OpenMP_C_FLAGS})
  # That Embree needs its own C++ library, which is found beside it at run time.
  target_link_options(bench PRIVATE LINKER:--allow-shlib-undefined)
  # Embree picks its own instruction set, but making and storing its rays is our code.
  set_source_files_properties(backend_embree.c PROPERTIES COMPILE_OPTIONS -march=native)
endif()

# The demonstration page's own C, built for this machine. This is also how the linter sees it.
file(GLOB glue_sources CONFIGURE_DEPENDS ../web/glue/*.c)
add_executable(bench_orbit demo/orbit.c ${glue_sources})
bary_configure(bench_orbit)
target_include_directories(bench_orbit PRIVATE . ../web)
target_link_libraries(bench_orbit PRIVATE bench_common)
