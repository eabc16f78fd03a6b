xiyi_module(labelled SOURCES quality/corrections.cc quality/labelled.cc PUBLIC xiyi_rows xiyi_task)

xiyi_module(service
  SOURCES admission.cc analysis.cc call.cc descriptions.cc examples.cc executor.cc fields.cc
    identity.cc learners.cc masking.cc named_tasks.cc options.cc prediction.cc readings.cc review.cc
    saved_examples.cc second_opinion.cc suggestions.cc tasks.cc translation.cc upstream_spans.cc
    provenance.cc writers.cc
  PUBLIC xiyi_task xiyi_text
  PRIVATE xiyi_analysis xiyi_formats xiyi_gpu xiyi_hub xiyi_labelled xiyi_masking
    xiyi_opinion xiyi_quantities xiyi_tagging xiyi_transcripts xiyi_translation
    imported::boost_headers imported::xxhash_headers)

xiyi_module(file_service
  SOURCES file_kinds.cc file_report.cc folder_listing.cc folder_translation.cc output_folder.cc
  PUBLIC xiyi_service
  PRIVATE xiyi_formats xiyi_rows imported::xxhash_headers)
# GCC takes the unused alternatives of Field's variant for uninitialised.
foreach(module xiyi_service xiyi_file_service)
  target_compile_options(${module} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endforeach()

# OnnxModel is apart, so that the command does not wait for it to be built.
xiyi_module(onnx_api SOURCES onnx_model.cc PUBLIC xiyi_onnx xiyi_service)
