find_package(EXPAT REQUIRED)

xiyi_module(rows
  SOURCES
    cells.cc csv_records.cc documents.cc docx.cc exact_json.cc layout.cc messages.cc names.cc
    output_file.cc reader.cc stored_rows.cc
    table_frame.cc table_reader.cc text_readers.cc text_source.cc turn_list.cc writer.cc
    xlsx/all_sheets.cc xlsx/archive.cc xlsx/escapes.cc xlsx/links.cc xlsx/properties.cc
    xlsx/sheet.cc xlsx/workbook.cc
  PUBLIC xiyi_base
  PRIVATE xiyi_text xiyi_transcripts EXPAT::EXPAT ICU::uc imported::boost_headers imported::zip)
