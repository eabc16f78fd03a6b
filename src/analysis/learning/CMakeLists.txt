xiyi_module(learning
  SOURCES evidence.cc features.cc group_model.cc learner.cc ngrams.cc reading.cc ridge.cc weighing.cc
  PUBLIC xiyi_kernels xiyi_task xiyi_text
  PRIVATE utf8proc::utf8proc)
# At -O2 GCC leaves the regressions' loops scalar.
target_compile_options(xiyi_learning PRIVATE -O3)
