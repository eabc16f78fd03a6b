xiyi_module(quantities
  SOURCES amounts.cc calendar.cc chinese_dates.cc chinese_offsets.cc chinese_parts.cc cursor.cc
    dates.cc english_dates.cc festivals.cc lunar.cc moments.cc numerals.cc numeric_dates.cc
    quantities.cc times.cc
  PUBLIC xiyi_text)
