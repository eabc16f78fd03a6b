set(general_texts ${PROJECT_SOURCE_DIR}/assets/general_texts.tsv)
set_source_files_properties(general_texts_file.S PROPERTIES OBJECT_DEPENDS ${general_texts}
  COMPILE_DEFINITIONS "XIYI_GENERAL_TEXTS_FILE=\"${general_texts}\"")

xiyi_module(quality
  SOURCES coverage.cc general_texts.cc general_texts_file.S parallel.cc retention.cc scoreboard.cc
    training_rows.cc verdict.cc
  PUBLIC xiyi_labelled xiyi_service
  PRIVATE xiyi_analysis xiyi_markup xiyi_translation)
