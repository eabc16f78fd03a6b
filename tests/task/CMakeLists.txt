add_library(marked_descriptions INTERFACE)
target_compile_definitions(marked_descriptions INTERFACE
  MARKED_DESCRIPTIONS="${PROJECT_SOURCE_DIR}/training/data/descriptions")

xiyi_test(task
  SOURCES assembly_test.cc class_list_test.cc grammar_test.cc schema_test.cc value_types_test.cc
  LIBRARIES marked_descriptions xiyi_task xiyi_types)
