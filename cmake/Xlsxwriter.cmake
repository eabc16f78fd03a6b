# The target xlsxwriter, which writes workbooks. third_party/libxlsxwriter/README.md says where its
# sources come from.

enable_language(C)
find_package(ZLIB REQUIRED)

block()
  set(archive ${PROJECT_SOURCE_DIR}/third_party/libxlsxwriter/sources.tar.xz)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
  file(SHA256 ${archive} hash)
  set(folder ${PROJECT_BINARY_DIR}/xlsxwriter)
  if(NOT EXISTS ${folder}/${hash})
    file(REMOVE_RECURSE ${folder})
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder} TOUCH)
    file(TOUCH ${folder}/${hash})
  endif()

  file(GLOB_RECURSE sources ${folder}/*.c)
  add_library(xlsxwriter STATIC ${sources})
  target_include_directories(xlsxwriter SYSTEM PUBLIC ${folder}/include)
  target_link_libraries(xlsxwriter PUBLIC ZLIB::ZLIB)
  # Its own dtoa keeps all of a number's digits. MD5 is only for pictures. Its temporary files come
  # from src/files/workbook/scratch.cc.
  target_compile_definitions(xlsxwriter PRIVATE NOCRYPT NOUNCRYPT USE_DTOA_LIBRARY USE_NO_MD5)
  # Its time goes on zlib and the C library, so optimising it more would only slow the first build.
  set_target_properties(xlsxwriter PROPERTIES
    C_VISIBILITY_PRESET hidden COMPILE_OPTIONS "-w;-O1" UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
endblock()
