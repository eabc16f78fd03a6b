xiyi_test(rows
  SOURCES cells_test.cc csv_test.cc documents_test.cc fixtures.cc text_test.cc transcripts_test.cc
    writer_test.cc xlsx_test.cc
  LIBRARIES xiyi_rows xiyi_text imported::zip)
