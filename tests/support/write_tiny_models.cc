// write_tiny_models FOLDER writes FOLDER/adapted, FOLDER/rex and FOLDER/hunyuan.
#include "support/tiny_decoder.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  xiyi::testing::TinyModel::Adapted().Write(folder / "adapted");
  xiyi::testing::TinyModel::Rex().Write(folder / "rex");
  xiyi::testing::TinyDecoder().Write(folder / "hunyuan");
}
