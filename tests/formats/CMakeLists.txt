xiyi_test(formats
  SOURCES catalogues_test.cc format_test.cc office_test.cc stand_in.cc subtitles_test.cc
    xml_strings_test.cc
  LIBRARIES xiyi_formats imported::zip)
target_compile_definitions(formats_test PRIVATE XIYI_SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds")
