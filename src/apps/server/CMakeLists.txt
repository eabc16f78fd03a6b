find_package(gRPC CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

# The page goes into the binary, so that it is found wherever that is installed.
# Not CONFIGURE_DEPENDS, with which ninja always has work to do and ./run is never silent.
file(GLOB_RECURSE web_files ${PROJECT_SOURCE_DIR}/web/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/web ${PROJECT_SOURCE_DIR}/web/workbench ${web_files})
foreach(path ${web_files})
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/web OUTPUT_VARIABLE name)
  file(READ ${path} content)
  string(APPEND entries "{\"${name}\", R\"xiyi-web(${content})xiyi-web\"},\n")
endforeach()
configure_file(web_files.cc.in web_files.cc @ONLY)

xiyi_module(server
  SOURCES access.cc handlers.cc metrics.cc own_models.cc routes.cc server.cc
    cohere/routes.cc kserve/analyzer.cc kserve/grpc_server.cc kserve/routes.cc
    libretranslate/downloads.cc libretranslate/files.cc libretranslate/request.cc libretranslate/routes.cc
    native/files.cc native/predictions.cc native/request.cc native/routes.cc
    openai/embeddings.cc openai/request.cc openai/routes.cc tei/request.cc tei/routes.cc
    workbench/review.cc workbench/rows.cc workbench/upload.cc workbench/workbook.cc
    ${CMAKE_CURRENT_BINARY_DIR}/web_files.cc
  PUBLIC xiyi_http xiyi_kserve xiyi_service
  PRIVATE OpenSSL::Crypto gRPC::grpc++ prometheus-cpp::core xiyi_report xiyi_rows)
target_compile_definitions(xiyi_server PRIVATE XIYI_VERSION="${PROJECT_VERSION}")
# So that a change to the page compiles nothing else.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/web_files.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
