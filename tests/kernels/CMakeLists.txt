xiyi_test(kernels OPTIMISED SOURCES attention_test.cc blocks_test.cc matmul_test.cc rounding_test.cc LIBRARIES xiyi_kernels)
