xiyi_module(translation
  SOURCES answer.cc control_tokens.cc detection.cc engine.cc folding.cc glossary.cc glossary_file.cc
    languages.cc loop_guard.cc planner.cc prompt.cc scripts.cc
  PUBLIC xiyi_generation
  PRIVATE xiyi_markup xiyi_rows xiyi_text cld2 ICU::uc)
