# One test program a folder: those named after the folders of src/, and answers/, which checks the whole engine's
# answers. They run in the repository's root. integration/ holds scripts, which `make integration` runs.

find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the libraries; optimizing them would only slow the edit-test loop.
add_compile_options(-O0)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

file(CONFIGURE OUTPUT framework.cpp CONTENT "")
add_library(test_framework STATIC ${CMAKE_CURRENT_BINARY_DIR}/framework.cpp)
target_link_libraries(test_framework PUBLIC cubit_base GTest::gmock GTest::gtest_main)
target_precompile_headers(test_framework PRIVATE <gmock/gmock.h> <gtest/gtest.h> <filesystem> <fmt/core.h>)

# The fixtures that need the engine. Those that are headers alone can be used by any test.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC cubit_engine PRIVATE duckdb)

function(cubit_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_test ${sources})
  cubit_unite(${name}_test)
  target_link_libraries(${name}_test PRIVATE ${ARGN} test_framework)
  target_precompile_headers(${name}_test REUSE_FROM test_framework)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 600)
endfunction()

foreach(layer base model measure cells storage catalog sql source build query advisor spark)
  cubit_tests(${layer} cubit_${layer})
endforeach()
cubit_tests(engine test_support)
cubit_tests(server cubit_server test_support)
cubit_tests(cli cubit_cli test_support)
cubit_tests(answers test_support)
cubit_tests(kylin test_support)

# These sort and compare answers of hundreds of thousands of rows.
set_source_files_properties(kylin/suite_test.cpp support/answer.cpp
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

if(TARGET cli_test)
  target_compile_definitions(cli_test PRIVATE CUBIT_PROGRAM="$<TARGET_FILE:cubit>")
  add_dependencies(cli_test cubit)
endif()

target_compile_definitions(source_test PRIVATE FRAUD_PLUGIN="$<TARGET_FILE:fraud_rules>")
add_dependencies(source_test fraud_rules)

add_subdirectory(fuzz)
