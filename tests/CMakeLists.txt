# One test program a folder of src/, built from the folder of the same name here. They run in the repository's root.

find_package(GTest REQUIRED)
include(GoogleTest)

function(cubit_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_include_directories(${name}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  # Tests spend their time in the libraries; optimizing them would only slow the edit-test loop.
  target_compile_options(${name}_test PRIVATE -O0)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(layer base model measure cells storage catalog sql source build query engine cli)
  cubit_tests(${layer} cubit_${layer})
endforeach()
