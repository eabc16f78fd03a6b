xiyi_module(text
  SOURCES unicode.cc windows.cc
  PUBLIC xiyi_base
  PRIVATE utf8proc::utf8proc imported::icu_headers)
