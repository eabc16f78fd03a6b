xiyi_module(opinion
  SOURCES answer.cc class_answer.cc class_paths.cc doubt.cc question.cc span_answer.cc
  PUBLIC xiyi_generation xiyi_task xiyi_text)
