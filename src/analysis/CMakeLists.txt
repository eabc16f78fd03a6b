xiyi_module(analysis
  SOURCES devices.cc engine.cc gpus.cc query.cc rivals.cc samples.cc typing.cc workers.cc
    adapted/ancestors.cc adapted/choice.cc adapted/classification.cc adapted/extraction.cc
    adapted/name_evidence.cc adapted/shortlist.cc adapted/spans.cc adapted/wordings.cc
    rex/classification.cc rex/extraction.cc rex/hint.cc conversation/conversation.cc
    conversation/dialogue.cc conversation/excerpts.cc conversation/mentions.cc
    conversation/people.cc heads/classes.cc heads/embedding.cc heads/engine.cc heads/entities.cc
    heads/framing.cc heads/projection.cc heads/ranking.cc heads/request.cc heads/tags.cc
    heads/token_reader.cc heads/words.cc
  PUBLIC xiyi_gpu xiyi_identifiers xiyi_learning xiyi_models xiyi_quantities xiyi_scheduling
    xiyi_task xiyi_transcripts xiyi_types
  PRIVATE utf8proc::utf8proc)
