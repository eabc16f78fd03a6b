include(CMakePackageConfigHelpers)

# Libraries that are not the system's go to lib/xiyi, so the tree needs neither the checkout nor
# its conda environment.
set(private_libraries ${CMAKE_INSTALL_LIBDIR}/xiyi)
set(programs xiyi_command xiyi_server_command)
set(package_files ${CMAKE_INSTALL_LIBDIR}/cmake/xiyi)
set_target_properties(xiyi PROPERTIES INSTALL_RPATH "$ORIGIN/xiyi")
set_target_properties(${programs} PROPERTIES
  INSTALL_RPATH "$ORIGIN/../${private_libraries}")
# conda's compiler adds a search path of its own, after which CMake could not rewrite them.
set_target_properties(xiyi ${programs} PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS xiyi EXPORT xiyi RUNTIME_DEPENDENCY_SET dependencies)
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET dependencies)
install(TARGETS xiyi_products DESTINATION ${private_libraries})
if(TARGET xiyi_cuda)
  # Without cuBLAS, which comes with the toolkit.
  install(TARGETS xiyi_cuda DESTINATION ${private_libraries})
  foreach(target xiyi ${programs})
    add_dependencies(${target} xiyi_cuda)
  endforeach()
endif()
install(RUNTIME_DEPENDENCY_SET dependencies DESTINATION ${private_libraries}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt)\\.so"
  POST_EXCLUDE_REGEXES "^/(usr/)?lib(64)?/")
# It is loaded on first use, so no search for dependencies finds it.
find_file(onnxruntime_LIBRARY libonnxruntime.so.1 PATH_SUFFIXES lib lib64 REQUIRED)
file(REAL_PATH ${onnxruntime_LIBRARY} onnxruntime_file)
install(PROGRAMS ${onnxruntime_file} DESTINATION ${private_libraries} RENAME libonnxruntime.so.1)
# That runtime needs a newer libstdc++ than many systems have, and a process can load only one. So a
# program that uses it must find the bundled one first.
add_library(xiyi_with_runtime INTERFACE)
add_library(xiyi::onnx ALIAS xiyi_with_runtime)
set_target_properties(xiyi_with_runtime PROPERTIES EXPORT_NAME onnx)
target_link_libraries(xiyi_with_runtime INTERFACE xiyi)
target_link_options(xiyi_with_runtime INTERFACE
  "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${private_libraries}>")
install(TARGETS xiyi_with_runtime EXPORT xiyi)
install(DIRECTORY include/xiyi TYPE INCLUDE)

install(EXPORT xiyi FILE xiyiConfig.cmake NAMESPACE xiyi:: DESTINATION ${package_files})
write_basic_package_version_file(xiyiConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/xiyiConfigVersion.cmake DESTINATION ${package_files})
