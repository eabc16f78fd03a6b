add_library(simulated_card OBJECT simulated_card.cc)
target_link_libraries(simulated_card PUBLIC xiyi_kernels)
target_include_directories(simulated_card PUBLIC ..)

add_library(simulated_cuda MODULE simulated_module.cc)
target_link_libraries(simulated_cuda PRIVATE simulated_card)

add_library(card_checks STATIC checks.cc plain_encoder.cc synthetic_encoder.cc)
target_link_libraries(card_checks PUBLIC xiyi_gpu)
target_include_directories(card_checks PUBLIC ..)

xiyi_test(gpu SOURCES kernels_test.cc worker_test.cc LIBRARIES card_checks simulated_card)

# Here only to be linted; bench/gpu/run builds it.
add_library(card_benchmark OBJECT EXCLUDE_FROM_ALL ../../bench/gpu/main.cc)
target_link_libraries(card_benchmark PRIVATE card_checks)
