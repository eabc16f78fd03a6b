// Files that Python's own pickler writes are read in tests/cli/test_models.py.
#include "models/checkpoint.h"

#include <limits>
#include <numeric>

#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"

namespace xiyi::models {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using namespace std::string_literals;

std::string Safetensors(const std::string& header, const std::string& data) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + data;
}

// The older container, with a 2 by 2 tensor "w" that is the transpose of halves 1, 2, 3, 4.
const std::string kOldContainer =
    "K\1.K\2.}.\x80\2}U\1wctorch._utils\n_rebuild_tensor_v2\n(("
    "U\7storagectorch\nHalfStorage\nU\1kU\3cpuK\4tQ"
    "K\0K\2K\2\x86K\1K\2\x86\x89tRs.]U\1ka.\4\0\0\0\0\0\0\0\0\x3C\0\x40\0\x42\0\x44"s;

TEST(Safetensors, ReadsEachKindOfFloat) {
  const std::string file = Safetensors(R"({"h":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},)"
                                       R"("b":{"dtype":"BF16","shape":[1],"data_offsets":[4,6]},)"
                                       R"("i":{"dtype":"I16","shape":[1],"data_offsets":[4,6]}})",
                                       "\0\xC0\1\0\xC0\x3F"s);
  const Checkpoint checkpoint = ReadSafetensors(file, "f");
  EXPECT_THAT(checkpoint.Floats("h", {2}), ElementsAre(-2, 0x1p-24));
  EXPECT_THAT(checkpoint.Floats("b", {1}), ElementsAre(1.5));
  EXPECT_THAT([&] { checkpoint.Floats("i", {1}); }, FailsWith(ErrorCode::kModel, "not float32"));
  EXPECT_THAT([&] { checkpoint.Floats("h", {1, 2}); },
              FailsWith(ErrorCode::kModel, "[2], not [1, 2]"));
  EXPECT_THAT([&] { checkpoint.Floats("x", {1}); },
              FailsWith(ErrorCode::kModel, "f has no tensor x"));
}

TEST(Safetensors, RefusesTensorsThatAreShortOrNotFinite) {
  const std::string file = testing::ToSafetensors(
      {{"nan", {{1}, {std::numeric_limits<float>::quiet_NaN()}}}, {"short", {{1ULL << 62}, {1}}}});
  const Checkpoint checkpoint = ReadSafetensors(file, "f");
  EXPECT_THAT([&] { checkpoint.Floats("nan", {1}); }, FailsWith(ErrorCode::kModel, "NaN"));
  EXPECT_THAT([&] { checkpoint.Floats("short", {1ULL << 62}); },
              FailsWith(ErrorCode::kModel, "larger"));
  for (size_t size = 0; size < file.size(); ++size) {
    ASSERT_THAT([&] { ReadSafetensors(file.substr(0, size), "f"); },
                FailsWith(ErrorCode::kModel, "truncated"));
  }
}

TEST(Checkpoint, ATruncatedFileEndsNoProcess) {
  const testing::TemporaryFolder folder;
  std::vector<float> values(200'001);  // Several pieces.
  std::iota(values.begin(), values.end(), 0.0F);
  testing::WriteBytes(folder / "s", testing::ToSafetensors({{"w", {{values.size()}, values}}}));
  testing::WriteBytes(folder / "p", kOldContainer);
  const Checkpoint safetensors = OpenSafetensors(folder / "s");
  const Checkpoint pytorch = OpenPyTorch(folder / "p");
  EXPECT_TRUE(safetensors.Floats("w", {values.size()}) == values);
  for (const char* name : {"s", "p"}) std::filesystem::resize_file(folder / name, 0);
  EXPECT_THAT([&] { safetensors.Floats("w", {values.size()}); },
              FailsWith(ErrorCode::kIo, "changed while it was read"));
  EXPECT_THAT(pytorch.Floats("w", {2, 2}), ElementsAre(1, 3, 2, 4));
}

TEST(PyTorch, FollowsStrides) {
  EXPECT_THAT(ReadPyTorch(kOldContainer, "f").Floats("w", {2, 2}), ElementsAre(1, 3, 2, 4));
}

TEST(PyTorch, RefusesToNameAnythingElse) {
  EXPECT_THAT([] { ReadPyTorch("cbuiltins\nprint\n)R.", "f"); },
              FailsWith(ErrorCode::kModel, "refers to builtins.print"));
}

TEST(PyTorch, DeepNestingCostsNoStack) {
  EXPECT_THAT([] { ReadPyTorch("N" + std::string(900'000, '\x85') + ".", "f"); },
              FailsWith(ErrorCode::kModel, "truncated"));
}

TEST(Checkpoint, DamagedFilesAreReadOrRefused) {
  const std::string safetensors =
      testing::ToSafetensors({{"w", {{2, 2}, {1, 2, 3, 4}}}}, {{"a", "b"}});
  testing::Random random(6);
  size_t refused = 0;
  for (int round = 0; round < 6000; ++round) {
    const std::string file = random.Damage(round % 2 == 0 ? safetensors : kOldContainer, 200);
    try {
      const Checkpoint checkpoint =
          round % 2 == 0 ? ReadSafetensors(file, "f") : ReadPyTorch(file, "f");
      ASSERT_EQ(checkpoint.Floats("w", {2, 2}).size(), 4);
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kModel);
      ++refused;
    }
  }
  EXPECT_GT(refused, 3000);
}

}  // namespace
}  // namespace xiyi::models
