// A tokenizer's file, a byte 1, and a text to cut into windows and tokens. In place of the file
// there may be a folder: a byte 2 before each of its files, whose first byte picks its name.
#include <ranges>

#include "base/text/windows.h"
#include "fuzz/fuzz.h"
#include "models/packed_tokenizer.h"
#include "models/pretrained_tokenizer.h"
#include "models/tokenizers/pipeline.h"
#include "models/tokenizers/saved_tokenizer.h"
#include "support/temporary_folder.h"

namespace xiyi::fuzz {
namespace {

void TryFolder(std::string_view files, std::string_view text) {
  const testing::TemporaryFolder folder;
  for (const auto part : std::views::split(files, '\2')) {
    const std::string_view file(part.begin(), part.end());
    if (file.empty()) continue;
    const size_t name = static_cast<uint8_t>(file.front() - '0') % models::kTokenizerFiles.size();
    testing::WriteBytes(folder / models::kTokenizerFiles[name], file.substr(1));
  }
  const std::string tables = text::CompileSavedTokenizer(folder.path(), "bert", false);
  const text::Pipeline tokenizer(tables);
  for (const text::Token& token : tokenizer.Encode(text)) {
    Require(static_cast<size_t>(token.id) < tokenizer.size());
    Require(token.span.begin <= token.span.end && token.span.end <= text.size());
    tokenizer.ContinuesWord(token.id);
  }
}

}  // namespace
}  // namespace xiyi::fuzz

void xiyi::fuzz::Try(std::string_view bytes) {
  const std::string_view file = bytes.substr(0, bytes.find('\1'));
  const std::string_view text = bytes.substr(file.size());
  if (file.starts_with('\2')) return TryFolder(file, text);
  const bool unigram = file.starts_with('{');

  static const testing::TemporaryFolder folder;
  models::PackWriter writer(folder / "pack");
  const size_t ids = unigram ? models::PackUnigram(file, "f", writer)
                             : models::PackWordPiece(file, "{}", "f", writer);
  writer.Commit();
  const models::Pack pack = *models::Pack::Open(folder / "pack", false);

  text::WindowCutter cutter(text, {0, text.size()}, text::kSmallestWindow);
  while (const auto window = cutter.Next()) {
    const std::string_view piece = window->span.In(text);
    Require(piece.size() <= text::kSmallestWindow);
    Require(text::SpanAround(text, window->span, 60).size() <= 60);
    size_t previous = 0;
    for (const text::Token& token : unigram ? models::ReadUnigram(pack).Encode(piece)
                                            : models::ReadWordPiece(pack).Encode(piece)) {
      Require(static_cast<size_t>(token.id) < ids);
      Require(previous <= token.span.begin && token.span.begin < token.span.end &&
              token.span.end <= piece.size());
      previous = token.span.begin;
    }
  }
}
