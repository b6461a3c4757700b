# As part of the tests, this replays the seeds. As a project of its own, which needs clang, it
# builds the fuzzer.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.18)
  project(bary_fuzz LANGUAGES C)
  set(BARY_SANITIZE address,undefined,fuzzer-no-link CACHE STRING "")
  add_compile_options(-O1 -g1)
  add_subdirectory(../.. bary EXCLUDE_FROM_ALL)
  target_compile_options(bary_io PRIVATE -include ${CMAKE_SOURCE_DIR}/small_limits.h)
  # Tracing comparisons finds a parser's keywords, but only slows arithmetic.
  foreach(library bary bary_avx2 bary_neon)
    if(TARGET ${library})
      target_compile_options(${library} PRIVATE -fno-sanitize-coverage=trace-cmp)
    endif()
  endforeach()
  # These kernels would never run, and take half of the time to compile, so they stay unresolved.
  get_target_property(core_sources bary SOURCES)
  list(FILTER core_sources EXCLUDE REGEX "TARGET_OBJECTS:bary_(sse|avx512)")
  set_property(TARGET bary PROPERTY SOURCES ${core_sources})
  add_link_options(-no-pie LINKER:--unresolved-symbols=ignore-in-object-files)
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
add_executable(fuzz ${fuzz_sources})
bary_configure_internal(fuzz)
target_link_libraries(fuzz PRIVATE bary_io)
if(BARY_SANITIZE MATCHES fuzzer)
  target_compile_definitions(fuzz PRIVATE WITH_LIBFUZZER)
  target_compile_options(fuzz PRIVATE -fno-sanitize-coverage=trace-cmp)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_test(NAME fuzz_seeds COMMAND
    python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py $<TARGET_FILE:fuzz> --replay)
endif()
