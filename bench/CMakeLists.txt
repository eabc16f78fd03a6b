add_executable(probe EXCLUDE_FROM_ALL probe.cc)
target_link_libraries(probe PRIVATE xiyi_analysis xiyi_api)
add_custom_target(benchmarks DEPENDS probe xiyi_cli)
