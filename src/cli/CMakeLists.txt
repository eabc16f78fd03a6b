xiyi_import(indicators_headers HEADER indicators/progress_bar.hpp)

add_executable(xiyi_cli
  answers.cc commands.cc interrupt.cc main.cc pipeline.cc pretty.cc progress.cc)
target_link_libraries(xiyi_cli PRIVATE
  xiyi_api xiyi_analysis xiyi_rows CLI11::CLI11 imported::indicators_headers)
target_compile_definitions(xiyi_cli PRIVATE XIYI_VERSION="${PROJECT_VERSION}")
set_target_properties(xiyi_cli PROPERTIES OUTPUT_NAME xiyi)
