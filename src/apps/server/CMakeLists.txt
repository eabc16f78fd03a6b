find_package(gRPC CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

# The playground goes into the binary, so that it is found wherever that is installed.
# Not CONFIGURE_DEPENDS, with which ninja always has work to do and ./run is never silent.
file(GLOB web_files ${PROJECT_SOURCE_DIR}/web/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web ${web_files})
foreach(path ${web_files})
  cmake_path(GET path FILENAME name)
  file(READ ${path} content)
  string(APPEND entries "{\"${name}\", R\"xiyi-web(${content})xiyi-web\"},\n")
endforeach()
configure_file(web_files.cc.in web_files.cc @ONLY)

xiyi_module(server
  SOURCES access.cc handlers.cc metrics.cc routes.cc server.cc
    kserve/analyzer.cc kserve/grpc_server.cc kserve/routes.cc libretranslate/routes.cc
    native/routes.cc openai/request.cc openai/routes.cc
    ${CMAKE_CURRENT_BINARY_DIR}/web_files.cc
  PUBLIC xiyi_http xiyi_kserve xiyi_service
  PRIVATE OpenSSL::Crypto gRPC::grpc++ prometheus-cpp::core)
