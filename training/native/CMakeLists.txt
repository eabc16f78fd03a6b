add_library(xiyi_products MODULE products.cc)
target_link_libraries(xiyi_products PRIVATE xiyi_kernels)
set_target_properties(xiyi_products PROPERTIES INSTALL_RPATH "$ORIGIN")
