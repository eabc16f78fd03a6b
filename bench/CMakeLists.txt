add_executable(probe EXCLUDE_FROM_ALL probe.cc)
target_link_libraries(probe PRIVATE xiyi_analysis xiyi_api)

add_executable(onnx_probe EXCLUDE_FROM_ALL onnx_probe.cc)
target_link_libraries(onnx_probe PRIVATE xiyi_onnx_api nlohmann_json::nlohmann_json)

add_executable(decoder_probe EXCLUDE_FROM_ALL decoder_probe.cc)
target_link_libraries(decoder_probe PRIVATE xiyi_generation xiyi_models)

add_executable(guess_probe EXCLUDE_FROM_ALL guess_probe.cc)
target_link_libraries(guess_probe PRIVATE xiyi_markup xiyi_models xiyi_translation)

add_executable(load EXCLUDE_FROM_ALL load.cc)
target_link_libraries(load PRIVATE
  CLI11::CLI11 imported::boost_headers nlohmann_json::nlohmann_json Threads::Threads)

add_custom_target(benchmarks DEPENDS decoder_probe guess_probe load onnx_probe probe xiyi_cli)
