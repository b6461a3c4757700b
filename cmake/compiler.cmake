# The settings that all of bary's own targets share.
function(bary_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  # Fused multiply-adds would make results differ between processors.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -fno-fast-math -fno-math-errno
    -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wvla $<$<BOOL:${BARY_WERROR}>:-Werror>)
  if(BARY_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${BARY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=${BARY_SANITIZE})
  endif()
endfunction()

# The same, for targets that may include the headers under src/.
function(bary_configure_internal target)
  bary_configure(${target})
  target_include_directories(${target} PRIVATE ${bary_SOURCE_DIR}/include ${bary_SOURCE_DIR}/src)
  foreach(isa ${BARY_X86_INSTRUCTION_SETS})
    string(TOUPPER BUILT_${isa} built)
    target_compile_definitions(${target} PRIVATE "${built}=$<IN_LIST:${isa},${BARY_X86_KERNELS}>")
  endforeach()
endfunction()
