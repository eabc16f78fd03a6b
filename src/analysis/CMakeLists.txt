xiyi_module(analysis
  SOURCES engine.cc gpus.cc query.cc rivals.cc self_check.cc typing.cc adapted/ancestors.cc
    adapted/choice.cc adapted/classification.cc adapted/extraction.cc adapted/name_evidence.cc
    adapted/shortlist.cc adapted/spans.cc adapted/wordings.cc rex/classification.cc
    rex/extraction.cc rex/hint.cc conversation/conversation.cc conversation/dialogue.cc
    conversation/excerpts.cc conversation/mentions.cc conversation/people.cc
  PUBLIC xiyi_gpu xiyi_identifiers xiyi_learning xiyi_models xiyi_quantities xiyi_scheduling
    xiyi_task xiyi_transcripts xiyi_types)
