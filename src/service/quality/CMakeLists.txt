xiyi_module(quality
  SOURCES labelled.cc parallel.cc scoreboard.cc training_rows.cc
  PUBLIC xiyi_rows xiyi_service
  PRIVATE xiyi_analysis xiyi_markup xiyi_translation)
