# Runs at install time. It copies the libraries that the BUILT files need into the folder INTO, and
# makes the installed files, which lie in FOLDERS, use those copies.
#
# A process loads one library of each name, and Python or Java may have loaded an older OpenSSL or
# zlib already. So the copies get names of their own. The C++ runtime keeps its name, since two of
# it cannot share a process.
cmake_policy(VERSION 3.25...4.4)

function(xiyi_bundle)
  cmake_parse_arguments(ARG "" "PATCHELF;INTO;LOADED_LATER" "BUILT;FOLDERS" ${ARGN})
  if(NOT ARG_PATCHELF)
    message(FATAL_ERROR "Installing xiyi needs patchelf; install it, and configure again")
  endif()
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
  set(prefix "$ENV{DESTDIR}${prefix}")
  file(GET_RUNTIME_DEPENDENCIES MODULES ${ARG_BUILT} "${ARG_LOADED_LATER}"
    RESOLVED_DEPENDENCIES_VAR needed
    CONFLICTING_DEPENDENCIES_PREFIX conflicting
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so"
    POST_EXCLUDE_REGEXES "^/(usr/)?lib(64)?/")
  # The same file, reached by two paths.
  foreach(name ${conflicting_FILENAMES})
    list(GET conflicting_${name} 0 path)
    list(APPEND needed "${path}")
  endforeach()

  foreach(path ${needed} "${ARG_LOADED_LATER}")
    cmake_path(GET path FILENAME name)
    set(own_name ${name})
    if(NOT name MATCHES "^lib(stdc\\+\\+|gcc_s|onnxruntime)\\.so")
      string(REGEX REPLACE "^lib" "libxiyi-" own_name ${name})
      list(APPEND renames --replace-needed ${name} ${own_name})
    endif()
    set(copy "${prefix}/${ARG_INTO}/${own_name}")
    # Removed first, since a running program may have it mapped.
    file(REMOVE "${copy}")
    file(COPY_FILE "${path}" "${copy}")
    file(CHMOD "${copy}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
      WORLD_READ WORLD_EXECUTE)
    execute_process(COMMAND "${ARG_PATCHELF}" --set-soname ${own_name} "${copy}"
      COMMAND_ERROR_IS_FATAL ANY)
    list(APPEND copies "${copy}")
  endforeach()

  foreach(path folder IN ZIP_LISTS ARG_BUILT ARG_FOLDERS)
    cmake_path(GET path FILENAME name)
    list(APPEND own_files "${prefix}/${folder}/${name}")
  endforeach()
  foreach(file ${copies} ${own_files})
    cmake_path(GET file PARENT_PATH folder)
    file(RELATIVE_PATH way "${folder}" "${prefix}/${ARG_INTO}")
    # One change at a time, which is what patchelf does reliably.
    if(renames)
      execute_process(COMMAND "${ARG_PATCHELF}" ${renames} "${file}" COMMAND_ERROR_IS_FATAL ANY)
    endif()
    execute_process(COMMAND "${ARG_PATCHELF}" --force-rpath --set-rpath "$ORIGIN/${way}" "${file}"
      COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} ${copies} PARENT_SCOPE)
endfunction()
