# Third-party libraries. All but DuckDB and CRoaring come from the system.

# Sets <name>_dir to the user's `own_copy` or else to the one that scripts/fetch-<name> puts in .deps.
function(cubit_fetch name version own_copy)
  set(folder "${own_copy}")
  if(NOT folder)
    set(folder "${PROJECT_SOURCE_DIR}/.deps/${name}-${version}")
    execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/fetch-${name}" "${folder}" COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${name}_dir "${folder}" PARENT_SCOPE)
endfunction()

set(CUBIT_DUCKDB_DIR "" CACHE PATH "A copy of DuckDB 1.4.4 (include/ and lib/) to use instead of fetching one")
cubit_fetch(duckdb 1.4.4 "${CUBIT_DUCKDB_DIR}")
add_library(duckdb SHARED IMPORTED)
set_target_properties(duckdb PROPERTIES
  IMPORTED_LOCATION "${duckdb_dir}/lib/libduckdb.so"
  INTERFACE_INCLUDE_DIRECTORIES "${duckdb_dir}/include")

set(CUBIT_CROARING_DIR "" CACHE PATH "CRoaring 4's amalgamation (roaring.h, roaring.cpp) to use instead of fetching one")
cubit_fetch(croaring 4.5.0 "${CUBIT_CROARING_DIR}")
add_library(croaring STATIC "${croaring_dir}/roaring.cpp")
target_include_directories(croaring SYSTEM PUBLIC "${croaring_dir}")
# It reads stored bitmaps in place, unaligned, by design.
target_compile_options(croaring PRIVATE -O3 -w -fno-sanitize=alignment)
set_target_properties(croaring PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwy REQUIRED libhwy)
# Only their headers: they are loaded when first used.
pkg_check_modules(libcurl REQUIRED libcurl)
pkg_check_modules(libisal REQUIRED libisal)
pkg_check_modules(libpq REQUIRED libpq)

# Each shared library adds to the start-up time of a one-query command, so these are linked statically.
foreach(library bsd edit jemalloc_pic md soci_core soci_sqlite3 sodium sqlite3 thrift tinfo xxhash z zstd)
  find_library(${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
endforeach()
