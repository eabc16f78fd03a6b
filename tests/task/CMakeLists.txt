xiyi_test(task
  SOURCES class_list_test.cc corpus_test.cc description_test.cc schema_test.cc value_types_test.cc
  LIBRARIES xiyi_task xiyi_text)
target_compile_definitions(task_test PRIVATE TASK_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
