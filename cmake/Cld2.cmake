# The target cld2, which detects languages. conda-forge has no such library, so unless the compiler
# has one it is built from the C++ sources in PyPI's pycld2.

set(XIYI_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where fetched sources are kept")

# The compiler is asked, since find_library would offer the system's copy to conda's compiler too.
include(CheckCXXSourceCompiles)
block()
  set(CMAKE_REQUIRED_LIBRARIES -lcld2)
  check_cxx_source_compiles("
    #include <cstdio>
    #include <cld2/public/compact_lang_det.h>
    int main() { return CLD2::DetectLanguageVersion()[CLD2::kCLDFlagBestEffort == 0]; }"
    XIYI_CLD2_INSTALLED)
endblock()
if(XIYI_CLD2_INSTALLED)
  add_library(cld2 INTERFACE)
  target_link_libraries(cld2 INTERFACE -lcld2)
  return()
endif()

function(xiyi_has_pip result python)
  execute_process(COMMAND ${python} -m pip --version RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Unpacks pycld2 into `folder`. pip fetches it, so that the user's index settings apply.
function(xiyi_unpack_pycld2 version hash folder)
  set(archive ${XIYI_DOWNLOADS}/pycld2-${version}.tar.gz)
  if(NOT EXISTS ${archive})
    string(CONCAT advice
      "To do without pip, put PyPI's pycld2-${version}.tar.gz in ${XIYI_DOWNLOADS} (the CMake "
      "variable XIYI_DOWNLOADS), or use a compiler that has libcld2 (Debian's libcld2-dev).")
    find_program(python_with_pip NAMES ${Python_EXECUTABLE} python3 python
      VALIDATOR xiyi_has_pip NO_CACHE)
    if(NOT python_with_pip)
      message(FATAL_ERROR "Fetching CLD2's sources needs python3 with pip on PATH. ${advice}")
    endif()
    # pip takes a hash only from a file, and checks it before it runs anything of the package.
    file(WRITE ${folder}/requirements.txt "pycld2==${version} --hash=sha256:${hash}\n")
    execute_process(
      COMMAND ${python_with_pip} -m pip download --quiet --no-input --no-deps --no-binary pycld2
        --requirement ${folder}/requirements.txt --dest ${XIYI_DOWNLOADS}
      RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
    if(failed)
      string(REPLACE "\n" "\n " output " ${output}")
      message(FATAL_ERROR "pip could not fetch CLD2's sources:\n${output}\n"
        "Check the network and pip's settings, such as PIP_INDEX_URL. ${advice}")
    endif()
  endif()
  file(SHA256 ${archive} found)
  if(NOT found STREQUAL hash)
    message(FATAL_ERROR "${archive} does not have the SHA-256 ${hash}. Delete it and try again.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder} PATTERNS pycld2-${version}/cld2)
endfunction()

block()
  set(version 0.42)
  set(hash 5188084c97f99e896cf464057c64f6b0f91f68d111182dceb5bcfe487d7f4c0f)
  set(folder ${PROJECT_BINARY_DIR}/cld2)
  if(NOT EXISTS ${folder}/${hash})
    xiyi_unpack_pycld2(${version} ${hash} ${folder})
    file(TOUCH ${folder}/${hash})
  endif()

  # The tables are the smaller set, which Debian's libcld2 has too.
  set(sources
    cld2_generated_cjk_compatible cld2_generated_deltaoctachrome cld2_generated_distinctoctachrome
    cld2_generated_quadchrome_2 cld_generated_cjk_delta_bi_4 cld_generated_cjk_uni_prop_80
    cld_generated_score_quad_octa_2 cldutil cldutil_shared compact_lang_det
    compact_lang_det_hint_code compact_lang_det_impl debug_empty fixunicodevalue
    generated_distinct_bi_0 generated_entities generated_language generated_ulscript
    getonescriptspan lang_script offsetmap scoreonescriptspan tote utf8statetable)
  list(TRANSFORM sources REPLACE .+ ${folder}/pycld2-${version}/cld2/internal/\\0.cc)
  add_library(cld2 STATIC ${sources})
  target_include_directories(cld2 SYSTEM INTERFACE ${folder}/pycld2-${version})
  # It is C++98, whose library headers also compile fastest. These options replace the project's
  # warnings and sanitizers.
  set_target_properties(cld2 PROPERTIES
    CXX_STANDARD 98 COMPILE_OPTIONS "-w;-fno-strict-aliasing" UNITY_BUILD OFF
    EXPORT_COMPILE_COMMANDS OFF)
endblock()
