#include "translation/markup/document.h"

#include <algorithm>

#include "base/error.h"
#include "base/text/bom.h"
#include "translation/markup/answer.h"
#include "translation/markup/characters.h"
#include "translation/markup/frame.h"
#include "translation/markup/readers.h"
#include "translation/markup/writer.h"

namespace xiyi::markup {

struct Document::State {
  std::string_view source;
  Outline outline;
};

namespace {

Outline ReadOutline(std::string_view source, Markup markup, const Document::Fits& fits,
                    const std::function<void()>& check) {
  const ParseBudget budget(source.size(), check);
  Outline outline;
  RunBuilder builder([&](Run& run) { AddPassages(source, run, fits, outline); });
  const size_t start = source.size() - text::WithoutBom(source).size();
  switch (markup) {
    case Markup::kText:
      builder.Text(source, {start, source.size()});
      break;
    case Markup::kHtml:
      ReadHtml(MaskForeignSyntax(source, markup), start, builder);
      break;
    case Markup::kXml:
      ReadXml(source, start, builder);
      break;
    case Markup::kMarkdown:
      ReadMarkdown(MaskForeignSyntax(source, markup), start, builder);
      break;
  }
  builder.EndRun();
  return outline;
}

}  // namespace

Document::Document(std::string_view source, Markup markup, const Fits& fits,
                   const std::function<void()>& check) {
  if (source.size() > kMaxBytes) {
    Fail(ErrorCode::kLimitExceeded, "the text has {} bytes, but at most {} can be translated",
         source.size(), kMaxBytes);
  }
  try {
    state_ = std::make_unique<State>(source, ReadOutline(source, markup, fits, check));
  } catch (...) {
    ReleaseFreedMemory(source.size());
    throw;
  }
  ReleaseFreedMemory(source.size());
}

Document::~Document() {
  const size_t size = state_->source.size();
  state_.reset();
  ReleaseFreedMemory(size);
}

std::span<const Passage> Document::passages() const { return state_->outline.passages(); }

std::string_view Document::Lead() const {
  return passages().empty() ? state_->source : state_->source.substr(0, passages()[0].source.begin);
}

Rendering Document::Render(size_t passage, std::string_view answer) const {
  const std::string_view source = state_->source;
  const Frame frame = state_->outline.FrameOf(passage);
  const Passage& asked = passages()[passage];
  const bool last = passage + 1 == passages().size();
  const text::Span own = asked.source;
  const text::Span gap{own.end, last ? source.size() : passages()[passage + 1].source.begin};

  const Pieces pieces = ReadAnswer(answer);
  const bool echo = text::Trim(answer) == text::Trim(asked.text);
  const bool wordless =
      std::ranges::none_of(pieces, [](const Piece& piece) { return IsWordCharacter(piece.code); });
  if (echo || wordless) {
    return {std::string(text::Span{own.begin, gap.end}.In(source)), asked.words, false, !echo};
  }

  Placement placement = PlaceTags(pieces, frame, asked.words);
  Rendering rendering{{}, WordsOf(pieces), placement.mended, false};
  Pieces& placed = placement.pieces;
  if (IsMarkdown(frame.place)) placed = TightenEmphasis(placed, frame);
  if (!frame.breaks.empty()) placed = Wrap(placed, frame, asked.words.size());

  Surroundings surroundings{
      text::WithoutBom(source.substr(0, own.begin)), own.In(source), source.substr(own.end),
      passage > 0 && passages()[passage - 1].source.end == own.begin, !last && gap.empty()};
  std::string following(gap.In(source));
  const bool spaceless = EndsSpaceless(rendering.words);
  if (frame.joint == Joint::kSpaces && spaceless && placed.back().kind == Kind::kCharacter &&
      (!IsMarkdown(frame.place) || IsSpaceless(placed.back().code))) {
    following.clear();
    surroundings.after = source.substr(gap.end);
    surroundings.passage_after = true;
  } else if (frame.joint == Joint::kNothing && !spaceless) {
    following.insert(frame.joint_offset - gap.begin, 1, ' ');
    if (frame.joint_offset == gap.begin) {
      surroundings.after = " ";
      surroundings.passage_after = false;
    }
  }
  rendering.text = IsMarkdown(frame.place) ? WriteMarkdown(placed, frame, surroundings)
                                           : Write(placed, frame, surroundings);
  rendering.text += following;
  return rendering;
}

}  // namespace xiyi::markup
