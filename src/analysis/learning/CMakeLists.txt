xiyi_module(learning
  SOURCES evidence.cc features.cc group_model.cc keywords.cc learner.cc ngrams.cc reading.cc
    ridge.cc selection.cc weighing.cc
  PUBLIC xiyi_kernels xiyi_task xiyi_text
  PRIVATE ICU::uc utf8proc::utf8proc xiyi_rows)
# At -O2 GCC leaves the regressions' loops scalar.
target_compile_options(xiyi_learning PRIVATE -O3)
