find_package(OpenSSL REQUIRED COMPONENTS SSL)

# For any test that downloads: #include "hub/mock_hub.h".
add_library(mock_hub STATIC loopback_server.cc mock_hub.cc temporary_home.cc)
target_compile_options(mock_hub PRIVATE -O1)
target_include_directories(mock_hub PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mock_hub PUBLIC xiyi_hub PRIVATE OpenSSL::SSL)

xiyi_test(hub
  SOURCES download_test.cc chosen_files_test.cc hugging_face_test.cc modelscope_test.cc
  LIBRARIES xiyi_hub mock_hub)
