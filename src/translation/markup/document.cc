#include "translation/markup/document.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/text/bom.h"
#include "translation/markup/answer.h"
#include "translation/markup/characters.h"
#include "translation/markup/frame.h"
#include "translation/markup/readers.h"
#include "translation/markup/splicer.h"
#include "translation/markup/writer.h"

namespace xiyi::markup {
namespace {

void ReadMarkup(std::string_view source, Markup markup, const Destination& destination,
                RunBuilder& builder) {
  const size_t start = source.size() - text::WithoutBom(source).size();
  switch (markup) {
    case Markup::kText:
      return builder.Text(source, {start, source.size()});
    case Markup::kHtml:
      return ReadHtml(source, start, destination, builder);
    case Markup::kXml:
      return ReadXml(source, start, builder);
    case Markup::kMarkdown:
    case Markup::kMdx:
      return ReadMarkdown(source, start, markup, destination, builder);
  }
}

Extras ReadRuns(std::string_view source, const Document::Reader& read, const Document::Fits& fits,
                Outline& outline) {
  RunBuilder builder(source, [&](Run& run) { AddPassages(source, run, fits, outline); });
  read(builder);
  builder.EndRun();
  return std::move(builder.extras());
}

// Sorts them, and leaves out each that overlaps an earlier one: a parser may show a tag twice.
template <typename Part>
void SortApart(BudgetVector<Part>& parts) {
  std::ranges::stable_sort(parts, {}, [](const Part& one) {
    ParseBudget::Step();
    return one.span.begin;
  });
  size_t kept = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (kept > 0 && parts[i].span.begin < parts[kept - 1].span.end) continue;
    if (kept != i) parts[kept] = std::move(parts[i]);
    ++kept;
  }
  parts.resize(kept);
}

bool HasWords(const Pieces& pieces) {
  return std::ranges::any_of(pieces, [](const Piece& one) { return IsWordCharacter(one.code); });
}

// A Rendering, and what becomes of the joint after it.
struct Rendered {
  Rendering rendering;
  bool kept = false;  // The source stands.
  std::optional<Edit> joint{};
};

// `source` is the passage's own text.
Rendered RenderIn(std::string_view source, const Passage& asked, const Position& position,
                  const Frame& frame, std::string_view answer) {
  const text::Span own = position.span();
  const Pieces pieces = ReadAnswer(answer);
  const bool echo = text::Trim(answer) == text::Trim(asked.text);
  if (echo || !HasWords(pieces)) {
    return {{std::string(own.In(source)), asked.words, false, !echo}, true};
  }

  Placement placement = PlaceTags(pieces, frame, asked.words);
  Rendered made{{{}, WordsOf(pieces), placement.mended, false}};
  Pieces& placed = placement.pieces;
  if (IsMarkdown(frame.place)) placed = TightenEmphasis(placed, frame);
  if (!frame.breaks.empty()) placed = Wrap(placed, frame, asked.words.size());

  Surroundings surroundings{text::WithoutBom(source.substr(0, own.begin)),
                            own.In(source),
                            source.substr(own.end),
                            position.touches_previous,
                            position.next == position.end,
                            asked.text};
  const bool spaceless = EndsSpaceless(made.rendering.words);
  if (frame.joint == Joint::kSpaces && spaceless && placed.back().kind == Kind::kCharacter &&
      (!IsMarkdown(frame.place) || IsSpaceless(placed.back().code))) {
    made.joint = Edit{{own.end, position.next}, ""};
    surroundings.after = source.substr(position.next);
    surroundings.passage_after = true;
  } else if (frame.joint == Joint::kNothing && !spaceless) {
    made.joint = Edit{{frame.joint_offset, frame.joint_offset}, " "};
    if (frame.joint_offset == own.end) {
      surroundings.after = " ";
      surroundings.passage_after = false;
    }
  }
  made.rendering.text = IsMarkdown(frame.place) ? WriteMarkdown(placed, frame, surroundings)
                                                : Write(placed, frame, surroundings);
  return made;
}

}  // namespace

struct Document::State {
  State(std::string_view bytes, const Reader& read, const Fits& fits, const Check& check)
      : source(bytes) {
    const ParseBudget budget(source.size(), check);
    extras = ReadRuns(source, read, fits, outline);
    SortApart(extras.fields);
    SortApart(extras.wrappers);
    SortApart(extras.edits);
    for (size_t index = 0; index < extras.fields.size(); ++index) {
      const Field& field = extras.fields[index];
      ParseBudget::Charge(field.text.size());
      outline.BeginField(index, field.span);
      const auto read_field = [&](RunBuilder& builder) {
        ReadMarkup(field.text, field.markup, {}, builder);
      };
      ReadRuns(field.text, field.read ? field.read : read_field, fits, outline);
    }
    outline.Sort();
  }

  std::string_view TextOf(const Position& position) const {
    return position.field == kNone ? source : extras.fields[position.field].text;
  }

  std::string_view source;
  Extras extras;
  Outline outline;
};

Document::Document(std::string_view source, Markup markup, const Fits& fits, const Check& check,
                   const Destination& destination)
    : Document(
          source, [&](RunBuilder& builder) { ReadMarkup(source, markup, destination, builder); },
          fits, check) {}

Document::Document(std::string_view source, const Reader& read, const Fits& fits,
                   const Check& check) {
  if (source.size() > kMaxBytes) {
    Fail(ErrorCode::kLimitExceeded, "the text has {} bytes, but at most {} can be translated",
         source.size(), kMaxBytes);
  }
  try {
    state_ = std::make_unique<State>(source, read, fits, check);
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

Rendering Document::Render(size_t passage, std::string_view answer) const {
  const Frame frame = state_->outline.FrameOf(passage);
  const Position& position = state_->outline.PositionOf(passage);
  return RenderIn(state_->TextOf(position), passages()[passage], position, frame, answer).rendering;
}

class Document::Writer::Progress {
 public:
  Progress(const State& document, std::string& out)
      : document_(document),
        passages_(document.outline.passages()),
        out_(out),
        whole_(document.source),
        wrappers_(document.extras.wrappers) {
    GiveOut();
  }

  Rendering Add(std::string_view answer) {
    const size_t index = next_++;
    Frame frame = document_.outline.FrameOf(index);
    const Position& position = document_.outline.PositionOf(index);
    const std::string_view source = document_.TextOf(position);
    if (!changed_ && text::Trim(answer) != text::Trim(passages_[index].text) &&
        HasWords(ReadAnswer(answer))) {
      changed_ = true;
      for (const Edit& edit : document_.extras.edits) whole_.Replace(edit.span, edit.bytes);
    }
    std::vector<std::string> opens;
    if (position.field == kNone) {
      opens = TakeFieldsIntoTags(frame);
    } else if (!field_) {
      field_.emplace(source);
    }
    Rendered made = RenderIn(source, passages_[index], position, frame, answer);
    Splicer& own = field_ ? *field_ : whole_;
    if (!made.kept) own.Replace(position.span(), made.rendering.text);
    if (made.joint) own.Replace(made.joint->span, made.joint->bytes);
    if (field_ && position.next == kNone) EndField(document_.extras.fields[position.field]);
    GiveOut();
    return std::move(made.rendering);
  }

 private:
  // Returns the bytes that the frame then points into.
  std::vector<std::string> TakeFieldsIntoTags(Frame& frame) const {
    std::vector<std::string> opens;
    if (document_.extras.fields.empty() && document_.extras.edits.empty()) return opens;
    opens.reserve(frame.tags.size());
    for (Tag& tag : frame.tags) {
      if (tag.open_at != kNone) {
        tag.open = opens.emplace_back(whole_.Copy({tag.open_at, tag.open_at + tag.open.size()}));
      }
      if (tag.close_at != kNone) {
        tag.close = whole_.Copy({tag.close_at, tag.close_at + tag.close.size()});
      }
    }
    return opens;
  }

  void EndField(const Field& field) {
    std::string translation;
    field_->GiveOut(field.text.size(), translation);
    field_.reset();
    if (translation != field.text) whole_.Replace(field.span, field.encode(translation));
  }

  void GiveOut() {
    const bool ended = next_ == passages_.size();
    while (!wrappers_.empty() && (ended || wrappers_[0].span.end < passages_[next_].source.end)) {
      const Wrapper& wrapper = wrappers_[0];
      const std::string translated = whole_.Copy(wrapper.span);
      if (translated != wrapper.span.In(document_.source)) {
        whole_.Replace(wrapper.span, wrapper.finish(translated));
      }
      wrappers_ = wrappers_.subspan(1);
    }
    whole_.GiveOut(ended ? document_.source.size() : FirstUnsettled(), out_);
  }

  size_t FirstUnsettled() {
    size_t first = passages_[next_].source.begin;
    // The next passages may be those of fields within a sentence.
    outer_ = std::max(outer_, next_);
    while (outer_ < passages_.size() && document_.outline.PositionOf(outer_).field != kNone) {
      ++outer_;
    }
    if (outer_ < passages_.size()) first = std::min(first, passages_[outer_].source.begin);
    if (!wrappers_.empty()) first = std::min(first, wrappers_[0].span.begin);
    const std::span<const Edit> edits = document_.extras.edits;
    return changed_ || edits.empty() ? first : std::min(first, edits[0].span.begin);
  }

  const State& document_;
  const std::span<const Passage> passages_;
  std::string& out_;
  Splicer whole_;
  std::optional<Splicer> field_;       // Of the field that is under way.
  std::span<const Wrapper> wrappers_;  // Those still to be finished.
  size_t next_ = 0;
  size_t outer_ = 0;  // The next passage that is in no field.
  bool changed_ = false;
};

Document::Writer::Writer(const Document& document, std::string& out)
    : progress_(std::make_unique<Progress>(*document.state_, out)) {}

Document::Writer::~Writer() = default;

Rendering Document::Writer::Add(std::string_view answer) { return progress_->Add(answer); }

Rendering RenderApart(const Passage& passage, std::string_view answer) {
  const Pieces pieces = ReadAnswer(answer);
  if (text::Trim(answer) == text::Trim(passage.text)) return {passage.text, passage.words};
  if (!HasWords(pieces)) return {passage.text, passage.words, false, true};
  const auto tags_of = [](const Pieces& all) {
    std::vector<std::pair<size_t, Kind>> tags;
    for (const Piece& piece : all) {
      if (piece.kind != Kind::kCharacter) tags.emplace_back(piece.index, piece.kind);
    }
    std::ranges::sort(tags);
    return tags;
  };
  return {std::string(answer), WordsOf(pieces),
          tags_of(pieces) != tags_of(ReadAnswer(passage.text))};
}

}  // namespace xiyi::markup
