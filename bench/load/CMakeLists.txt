find_package(PostgreSQL REQUIRED)

add_executable(cubit_load EXCLUDE_FROM_ALL http_client.cpp main.cpp postgresql_client.cpp)
target_include_directories(cubit_load PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(cubit_load PRIVATE cubit_server PostgreSQL::PostgreSQL)
set_target_properties(cubit_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
