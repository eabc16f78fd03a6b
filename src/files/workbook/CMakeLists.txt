xiyi_module(workbook
  SOURCES limits.cc scratch.cc workbook.cc
  PUBLIC xiyi_rows
  PRIVATE xiyi_text xlsxwriter ICU::uc)
