find_package(EXPAT REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)

xiyi_module(rows
  SOURCES
    csv_records.cc exact_json.cc layout.cc line_source.cc messages.cc
    names.cc output_file.cc reader.cc spill_buffer.cc table_reader.cc text_readers.cc text_source.cc
    run_record.cc table_frame.cc writer.cc written_rows.cc
    xlsx/archive.cc xlsx/merged_cells.cc xlsx/sheet.cc xlsx/workbook.cc
  PUBLIC xiyi_base
  PRIVATE xiyi_text EXPAT::EXPAT ICU::uc imported::boost_headers imported::zip)
