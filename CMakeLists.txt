cmake_minimum_required(VERSION 3.25)
project(cubit VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/toolchain.cmake)
include(cmake/unity.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
add_subdirectory(examples)
add_subdirectory(packaging)

option(CUBIT_TESTS "Build the tests" ON)
if(CUBIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench/load)
  add_subdirectory(bench/plain)
endif()
