# A project of its own, as yours would be:
#   cmake -S examples -B example-build -DCMAKE_PREFIX_PATH=WHERE_XIYI_IS_INSTALLED
cmake_minimum_required(VERSION 3.16)
project(xiyi_example LANGUAGES CXX)

find_package(xiyi REQUIRED)

add_executable(tickets tickets.cc)
target_link_libraries(tickets PRIVATE xiyi::xiyi)

add_executable(risk risk.cc)
target_link_libraries(risk PRIVATE xiyi::onnx)
