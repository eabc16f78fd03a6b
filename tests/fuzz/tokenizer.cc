// A tokenizer's file, a byte 1, and a text to cut into windows and tokens.
#include "base/text/windows.h"
#include "fuzz/fuzz.h"
#include "models/packed_tokenizer.h"
#include "support/temporary_folder.h"

void xiyi::fuzz::Try(std::string_view bytes) {
  const std::string_view file = bytes.substr(0, bytes.find('\1'));
  const std::string_view text = bytes.substr(file.size());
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
