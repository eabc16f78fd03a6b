xiyi_module(quality
  SOURCES holdout.cc labelled.cc matching.cc scoreboard.cc statistics.cc tasks.cc training_rows.cc
  PUBLIC xiyi_rows xiyi_task xiyi_text
  PRIVATE xiyi_analysis)
