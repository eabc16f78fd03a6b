xiyi_test(onnx SOURCES model_test.cc LIBRARIES xiyi_onnx_api)
