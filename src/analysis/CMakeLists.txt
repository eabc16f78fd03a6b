xiyi_module(analysis
  SOURCES engine.cc gpus.cc query.cc self_check.cc adapted/classification.cc adapted/extraction.cc
    adapted/spans.cc adapted/wordings.cc rex/classification.cc rex/extraction.cc rex/hint.cc
  PUBLIC xiyi_gpu xiyi_learning xiyi_models xiyi_scheduling xiyi_task)
