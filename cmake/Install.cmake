include(CMakePackageConfigHelpers)

# Libraries that are not the system's go to lib/xiyi, so a tree needs neither the checkout nor its
# conda environment.
set(private_libraries ${CMAKE_INSTALL_LIBDIR}/xiyi)
set(package_files ${CMAKE_INSTALL_LIBDIR}/cmake/xiyi)
set(programs xiyi_command xiyi_server_command)
find_program(PATCHELF patchelf)
# It is loaded on first use, so no search for dependencies finds it.
find_file(onnxruntime_LIBRARY libonnxruntime.so.1 PATH_SUFFIXES lib lib64 REQUIRED)

# Installs the programs, and all that they and the library `entry` in `folder` need. Further
# arguments go to install().
function(xiyi_install_runtime entry folder)
  install(TARGETS ${programs} RUNTIME ${ARGN})
  install(TARGETS xiyi_products DESTINATION ${private_libraries} ${ARGN})
  install(FILES third_party/libxlsxwriter/License.txt DESTINATION ${CMAKE_INSTALL_DOCDIR}
    RENAME libxlsxwriter-License.txt ${ARGN})
  if(TARGET xiyi_cuda)
    # Without cuBLAS, which comes with the toolkit.
    install(TARGETS xiyi_cuda DESTINATION ${private_libraries} ${ARGN})
  endif()
  install(CODE "
    include(\"${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake\")
    xiyi_bundle(PATCHELF \"${PATCHELF}\" INTO \"${private_libraries}\"
      LOADED_LATER \"${onnxruntime_LIBRARY}\"
      BUILT \"$<TARGET_FILE:${entry}>\" \"$<TARGET_FILE:xiyi_products>\"
        \"$<TARGET_FILE:xiyi_command>\" \"$<TARGET_FILE:xiyi_server_command>\"
      FOLDERS \"${folder}\" \"${private_libraries}\"
        \"${CMAKE_INSTALL_BINDIR}\" \"${CMAKE_INSTALL_BINDIR}\")" ${ARGN})
endfunction()

# Bundle.cmake sets the installed files' search paths.
set_target_properties(xiyi xiyi_products ${programs} PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(xiyi PROPERTIES INSTALL_RPATH "$ORIGIN/xiyi")
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../${private_libraries}")
if(TARGET xiyi_cuda)
  foreach(target xiyi ${programs})
    add_dependencies(${target} xiyi_cuda)
  endforeach()
endif()

install(TARGETS xiyi EXPORT xiyi)
xiyi_install_runtime(xiyi ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/xiyi TYPE INCLUDE)

# ONNX Runtime needs a newer libstdc++ than many systems have, and a process can load only one. So a
# program that uses it must find the bundled one first.
add_library(xiyi_with_runtime INTERFACE)
add_library(xiyi::onnx ALIAS xiyi_with_runtime)
set_target_properties(xiyi_with_runtime PROPERTIES EXPORT_NAME onnx)
target_link_libraries(xiyi_with_runtime INTERFACE xiyi)
target_link_options(xiyi_with_runtime INTERFACE
  "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${private_libraries}>")
install(TARGETS xiyi_with_runtime EXPORT xiyi)

install(EXPORT xiyi FILE xiyiConfig.cmake NAMESPACE xiyi:: DESTINATION ${package_files})
write_basic_package_version_file(xiyiConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/xiyiConfigVersion.cmake DESTINATION ${package_files})

file(RELATIVE_PATH headers_from_libraries /${CMAKE_INSTALL_LIBDIR} /${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/xiyi.pc.in xiyi.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/xiyi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The component `python` is the package's folder.
if(TARGET xiyi_python)
  set(for_python COMPONENT python EXCLUDE_FROM_ALL)
  set_target_properties(xiyi_python PROPERTIES BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$ORIGIN/${private_libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS xiyi_python DESTINATION . ${for_python})
  install(DIRECTORY python/xiyi/ DESTINATION . ${for_python} PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY training/xiyi_training/ DESTINATION _training ${for_python}
    PATTERN __pycache__ EXCLUDE)
  xiyi_install_runtime(xiyi_python . ${for_python})
endif()
