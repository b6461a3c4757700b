# The `bary` program. All but main() is a library, so that tests can call it.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS ${bary_SOURCE_DIR}/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(bary_cli STATIC ${cli_sources})
bary_configure(bary_cli)
target_include_directories(bary_cli PRIVATE ${bary_SOURCE_DIR}/cli)
find_package(Threads REQUIRED)
target_link_libraries(bary_cli PUBLIC bary_io PRIVATE Threads::Threads)

add_executable(bary_program ${bary_SOURCE_DIR}/cli/main.c)
bary_configure(bary_program)
set_target_properties(bary_program PROPERTIES OUTPUT_NAME bary)
target_link_libraries(bary_program PRIVATE bary_cli)
