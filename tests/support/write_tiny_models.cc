// write_tiny_models FOLDER writes FOLDER/adapted and FOLDER/rex.
#include "support/tiny_model.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  xiyi::testing::TinyModel::Adapted().Write(folder / "adapted");
  xiyi::testing::TinyModel::Rex().Write(folder / "rex");
}
