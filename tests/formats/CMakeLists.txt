xiyi_test(formats
  SOURCES
    stand_in.cc
    # The parts that all formats share.
    format_test.cc
    # Subtitles.

    # gettext and JSON.

    # XLIFF and Android.

    # Office.

  LIBRARIES xiyi_formats imported::zip)
