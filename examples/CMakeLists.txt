add_executable(write_sample shop/write_sample.cpp)
target_link_libraries(write_sample PRIVATE cubit_sql)
set_target_properties(write_sample PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

enable_language(C)
add_library(fraud_rules MODULE fraud/rules_plugin.c)
target_include_directories(fraud_rules PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(fraud_rules PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(cubit fraud_rules)
