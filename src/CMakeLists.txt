# One library a folder. A folder may include only those declared before it.

function(cubit_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(cubit_${name} STATIC ${sources})
  cubit_unite(cubit_${name})
  target_include_directories(cubit_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(cubit_${name} PUBLIC ${layer_PUBLIC} PRIVATE ${layer_PRIVATE})
endfunction()

cubit_layer(base PUBLIC fmt::fmt Threads::Threads PRIVATE ${CMAKE_DL_LIBS} TBB::tbb ${xxhash_LIBRARY} ${zstd_LIBRARY})
target_include_directories(cubit_base SYSTEM PRIVATE ${hwy_INCLUDE_DIRS})
# It includes itself, once for each instruction set.
set_source_files_properties(base/simd/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS CUBIT_VERSION="${PROJECT_VERSION}")
if(CUBIT_SANITIZE)
  target_link_libraries(cubit_base PRIVATE ${hwy_LINK_LIBRARIES})  # Under Clang's sanitizers it checks itself.
  # Highway's sort steps back by adding an offset that has wrapped around.
  set_source_files_properties(base/simd/kernels.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
if(CUBIT_SANITIZE STREQUAL thread)
  # ThreadSanitizer would see the half of oneTBB that is in headers, without the half that synchronizes it.
  set_source_files_properties(base/parallel.cpp base/workers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS CUBIT_THREAD_SANITIZER)
endif()

cubit_layer(model PUBLIC cubit_base PRIVATE yaml-cpp nlohmann_json::nlohmann_json simdjson::simdjson)

cubit_layer(measure PUBLIC cubit_model PRIVATE croaring)

cubit_layer(cells PUBLIC cubit_measure)

cubit_layer(storage PUBLIC cubit_cells)

cubit_layer(catalog PUBLIC cubit_model
  PRIVATE nlohmann_json::nlohmann_json ${soci_sqlite3_LIBRARY} ${soci_core_LIBRARY} ${sqlite3_LIBRARY})
target_include_directories(cubit_catalog SYSTEM PRIVATE ${libpq_INCLUDE_DIRS})

cubit_layer(sql PUBLIC cubit_measure PRIVATE duckdb nlohmann_json::nlohmann_json simdjson::simdjson ${zstd_LIBRARY})
# Only sql/duck/ includes DuckDB. The angle brackets keep this checkout's path out of the header, for ccache.
target_precompile_headers(cubit_sql PRIVATE <sql/duck/duckdb.hpp>)
file(GLOB sources_without_duckdb CONFIGURE_DEPENDS sql/*.cpp sql/text/*.cpp)
set_source_files_properties(${sources_without_duckdb} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_compile_options(cubit_sql PRIVATE -ftree-vectorize)

cubit_layer(source PUBLIC cubit_sql PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ${thrift_LIBRARY})
target_include_directories(cubit_source PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cubit_source SYSTEM PRIVATE ${libpq_INCLUDE_DIRS})
if(CUBIT_SANITIZE MATCHES undefined)
  # Thrift's headers cast any byte to an enum of types before they check it.
  set_source_files_properties(source/hive/thrift.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fno-sanitize=enum)
endif()
# The dialects of databases are part of the program.
file(GLOB dialect_files CONFIGURE_DEPENDS source/databases/dialects/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${dialect_files})
foreach(path ${dialect_files})
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND shipped_dialects "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/shipped_dialects.inc CONTENT "@shipped_dialects@" @ONLY)
set_property(SOURCE source/databases/dialect_file.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

cubit_layer(build PUBLIC cubit_storage cubit_sql)

cubit_layer(query PUBLIC cubit_build)

# The layers that loop over rows and cells rely on the compiler to vectorize and unswitch.
foreach(layer base measure cells storage build query)
  target_compile_options(cubit_${layer} PRIVATE $<$<CONFIG:Release>:-O3>)
endforeach()

cubit_layer(advisor PUBLIC cubit_query cubit_source PRIVATE nlohmann_json::nlohmann_json)

cubit_layer(spark PUBLIC cubit_build cubit_source PRIVATE nlohmann_json::nlohmann_json)
# The launcher is part of the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/spark/launcher.py)
file(READ ${PROJECT_SOURCE_DIR}/spark/launcher.py launcher)
file(CONFIGURE OUTPUT generated/launcher.inc CONTENT "R\"python(@launcher@)python\"" @ONLY)
target_include_directories(cubit_spark PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

cubit_layer(engine PUBLIC cubit_catalog cubit_advisor cubit_spark
  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto ${sodium_LIBRARY})

cubit_layer(server PUBLIC cubit_engine nlohmann_json::nlohmann_json PRIVATE OpenSSL::SSL ${z_LIBRARY})

cubit_layer(cli PUBLIC cubit_server PRIVATE nlohmann_json::nlohmann_json
  ${edit_LIBRARY} ${bsd_LIBRARY} ${md_LIBRARY} ${tinfo_LIBRARY})

# Parsing the standard library is much of what it takes to compile these.
foreach(layer model catalog source advisor engine server cli)
  target_precompile_headers(cubit_${layer} PRIVATE <algorithm> <chrono> <condition_variable> <deque> <filesystem>
    <fmt/format.h> <functional> <map> <memory> <mutex> <optional> <set> <span> <thread>
    <unordered_map> <variant>)
endforeach()
target_precompile_headers(cubit_server PRIVATE <nlohmann/json.hpp>)

if(CUBIT_QUICK)
  foreach(layer model catalog spark engine server cli)
    target_compile_options(cubit_${layer} PRIVATE -O0)
  endforeach()
endif()

add_executable(cubit cli/main.cpp)
target_link_libraries(cubit PRIVATE cubit_cli)
set_target_properties(cubit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# jemalloc speeds up binding, and keeps large buffers on huge pages for reuse. Sanitizers bring their own malloc.
if(NOT CUBIT_SANITIZE)
  target_sources(cubit PRIVATE operator_new.cpp)
  target_link_libraries(cubit PRIVATE ${jemalloc_pic_LIBRARY})
endif()
