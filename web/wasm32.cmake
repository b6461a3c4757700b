# Builds for WebAssembly, with wasi-libc and clang-19, or the clang that BARY_CLANG names.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER clang-19)
if(DEFINED ENV{BARY_CLANG})
  set(CMAKE_C_COMPILER $ENV{BARY_CLANG})
endif()
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
# Every browser with SIMD has the other two features too.
set(CMAKE_C_FLAGS_INIT "-msimd128 -mbulk-memory -mnontrapping-fptoint")
# The default stack is 64 kB. Placed first, it traps if it overflows.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--stack-first,-z,stack-size=1048576,--strip-all")
