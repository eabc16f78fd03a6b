xiyi_module(report
  SOURCES added_columns.cc answers.cc copied_sheet.cc nested_sheets.cc report.cc summary.cc table.cc
  PUBLIC xiyi_rows xiyi_task
  PRIVATE xiyi_text xiyi_workbook)
