xiyi_module(identifiers
  SOURCES addresses.cc characters.cc checks.cc codes.cc identifiers.cc numbers.cc phones.cc
    user_pattern.cc word_list.cc
  PUBLIC xiyi_text
  PRIVATE imported::pcre2 utf8proc::utf8proc)
