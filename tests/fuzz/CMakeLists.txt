# The same targets serve libFuzzer, in the `fuzz` preset, and a test that replays their seeds.

file(GLOB target_sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_targets OBJECT ${target_sources})
cubit_unite(fuzz_targets)
target_link_libraries(fuzz_targets PUBLIC cubit_server PRIVATE duckdb)

if(CUBIT_SANITIZE MATCHES fuzzer)
  add_executable(cubit_fuzz main.cpp)
  target_link_libraries(cubit_fuzz PRIVATE fuzz_targets)
  target_link_options(cubit_fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_executable(fuzz_test replay_test.cpp)
  target_link_libraries(fuzz_test PRIVATE fuzz_targets test_framework)
  target_precompile_headers(fuzz_test REUSE_FROM test_framework)
  add_test(NAME FuzzTest COMMAND fuzz_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
