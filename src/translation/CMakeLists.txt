xiyi_module(translation
  SOURCES answer.cc control_tokens.cc detection.cc engine.cc file_job.cc folding.cc glossary.cc
    glossary_file.cc job.cc languages.cc loop_guard.cc memory.cc planner.cc prompt.cc scripts.cc
  PUBLIC xiyi_generation
  PRIVATE xiyi_formats xiyi_text cld2 ICU::uc imported::xxhash_headers)
