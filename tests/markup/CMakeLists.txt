xiyi_test(markup OPTIMISED
  SOURCES budget_test.cc cases.cc document_test.cc judge.cc models.cc survival_test.cc
    site_syntax_test.cc
    page_test.cc
  LIBRARIES xiyi_markup markup_parsers utf8proc::utf8proc)
