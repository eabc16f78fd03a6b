xiyi_module(quality
  SOURCES parallel.cc coverage.cc scoreboard.cc training_rows.cc
  PUBLIC xiyi_labelled xiyi_service
  PRIVATE xiyi_analysis xiyi_markup xiyi_translation)
