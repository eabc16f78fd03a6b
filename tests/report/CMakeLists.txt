xiyi_test(report SOURCES limits_test.cc report_test.cc LIBRARIES xiyi_report xiyi_text xiyi_workbook)
