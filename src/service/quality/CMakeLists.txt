xiyi_module(quality
  SOURCES labelled.cc parallel.cc scoreboard.cc statistics.cc tasks.cc training_rows.cc
    translation_scores.cc
  PUBLIC xiyi_rows xiyi_service
  PRIVATE xiyi_analysis xiyi_markup xiyi_translation)
