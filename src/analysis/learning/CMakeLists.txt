xiyi_module(learning
  SOURCES learner.cc ngrams.cc
  PUBLIC xiyi_kernels xiyi_task
  PRIVATE utf8proc::utf8proc xiyi_text)
