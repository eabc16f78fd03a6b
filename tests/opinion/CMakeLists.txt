xiyi_test(opinion SOURCES answer_test.cc doubt_test.cc question_test.cc LIBRARIES xiyi_opinion)
