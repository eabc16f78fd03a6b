xiyi_import(indicators_headers HEADER indicators/progress_bar.hpp)

xiyi_module(console
  SOURCES console.cc options.cc
  PUBLIC xiyi_service CLI11::CLI11
  PRIVATE imported::indicators_headers)

add_executable(xiyi_command
  analyze.cc answer_forms.cc bench.cc csv_columns.cc eval_report.cc evaluate.cc
  evaluate_own_model.cc evaluate_translation.cc example_options.cc explain.cc finetune.cc inputs.cc
  main.cc mask.cc output.cc own_model.cc predict.cc retrieve.cc reviewed_output.cc row_days.cc
  run_settings.cc run_tasks.cc suggest.cc tokenize.cc trainer.cc translate.cc translate_file.cc
  translate_folder.cc translate_input.cc translate_rows.cc workbook_output.cc)
target_link_libraries(xiyi_command PRIVATE
  xiyi_console xiyi_file_service xiyi_quality xiyi_report imported::boost_headers)
target_compile_definitions(xiyi_command PRIVATE XIYI_VERSION="${PROJECT_VERSION}"
  XIYI_INSTALLED_KERNELS="../${CMAKE_INSTALL_LIBDIR}/xiyi/libxiyi_products.so")
set_target_properties(xiyi_command PROPERTIES OUTPUT_NAME xiyi)

# `xiyi serve` and `xiyi tune`.
add_executable(xiyi_server_command server_main.cc trials.cc tune.cc tune_own_model.cc)
target_link_libraries(xiyi_server_command PRIVATE xiyi_console xiyi_onnx_api xiyi_server)
set_target_properties(xiyi_server_command PROPERTIES OUTPUT_NAME xiyi-server)

add_custom_target(xiyi_cli DEPENDS xiyi_command xiyi_server_command xiyi_products)

# They run once, and are slow to compile.
set_source_files_properties(main.cc options.cc server_main.cc trials.cc tune.cc tune_own_model.cc
  PROPERTIES COMPILE_OPTIONS -O1)
