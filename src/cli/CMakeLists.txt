xiyi_import(indicators_headers HEADER indicators/progress_bar.hpp)

add_executable(xiyi_cli
  answers.cc bench.cc commands.cc evaluate.cc finetune.cc interrupt.cc main.cc pipeline.cc
  pretty.cc progress.cc report.cc settings.cc)
target_link_libraries(xiyi_cli PRIVATE
  xiyi_api xiyi_analysis xiyi_quality xiyi_rows CLI11::CLI11 imported::indicators_headers)
target_compile_definitions(xiyi_cli PRIVATE XIYI_VERSION="${PROJECT_VERSION}"
  XIYI_INSTALLED_KERNELS="../${CMAKE_INSTALL_LIBDIR}/xiyi/libxiyi_products.so")
set_target_properties(xiyi_cli PROPERTIES OUTPUT_NAME xiyi)
