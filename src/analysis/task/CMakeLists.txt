xiyi_module(task
  SOURCES assembly.cc catch_all.cc class_list.cc fold.cc grades.cc grammar.cc json_tree.cc
    label_tree.cc name_words.cc questions.cc schema.cc task.cc
  PUBLIC xiyi_text
  PRIVATE xiyi_base xiyi_identifiers xiyi_types imported::pcre2 ICU::uc)
