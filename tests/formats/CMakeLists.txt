xiyi_test(formats
  SOURCES
    stand_in.cc
    # The parts that all formats share.
    format_test.cc
    # Subtitles.
    subtitles_test.cc
    # gettext and JSON.
    catalogues_test.cc

    # XLIFF and Android.
    xml_strings_test.cc

    # Office.
    office_test.cc
  LIBRARIES xiyi_formats imported::zip)
target_compile_definitions(formats_test PRIVATE XIYI_SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds")
