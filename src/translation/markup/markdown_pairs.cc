// Inline syntax that the parser took for text.
#include <algorithm>
#include <vector>

#include "translation/markup/characters.h"
#include "translation/markup/markdown_mask.h"
#include "translation/markup/pattern.h"

namespace xiyi::markup::markdown {
namespace {

bool IsPlainText(const Token& token) {
  return token.kind == Kind::kCharacter && token.decoded.empty() && !token.block;
}

class Pairer {
 public:
  Pairer(const Mask& mask, Values& values) : mask_(mask), bytes_(mask.masked()), values_(values) {}

  Tokens Pair(const Tokens& tokens) && {
    out_.reserve(tokens.size());
    for (size_t i = 0; i < tokens.size(); ++i) {
      ParseBudget::Step();
      if (!IsPlainText(tokens[i])) {
        Pass(tokens[i]);
        continue;
      }
      Span text = tokens[i].span;
      while (i + 1 < tokens.size() && IsPlainText(tokens[i + 1]) &&
             tokens[i + 1].span.begin == text.end) {
        text.end = tokens[++i].span.end;
      }
      Split(text);
    }
    return std::move(out_);
  }

 private:
  // A token that is text or an atom until its partner turns up, or else one of the parser's pairs.
  struct Opened {
    size_t token;
    std::string_view name;
    bool parsed = false;
  };

  // An opening further back than this is not sought, which keeps the search linear.
  static constexpr size_t kMostOpen = 32;

  char At(size_t at) const { return at < bytes_.size() ? bytes_[at] : ' '; }

  void Pass(const Token& token) {
    if (token.kind == Kind::kOpen) open_.push_back({out_.size(), {}, true});
    if (token.kind == Kind::kClose) {
      while (!open_.back().parsed) open_.pop_back();
      closed_ = open_.back().token;
      open_.pop_back();
    }
    out_.push_back(token);
    if (token.kind != Kind::kClose || token.span.In(bytes_) != "~") return;
    // A space would end a subscript.
    static const Pattern subscript(R"((?<=\w)~(?:[!-}]|\\ ){1,32}~$)");
    if (subscript.At(bytes_, {out_[closed_].span.begin, token.span.end})) Collapse();
  }

  void Split(Span text) {
    auto mark = std::ranges::lower_bound(mask_.marks, text.begin, {},
                                         [](const Mark& one) { return one.span.begin; });
    plain_ = text.begin;
    for (size_t at = text.begin; at < text.end;) {
      while (mark != mask_.marks.end() && mark->span.begin < at) ++mark;
      const Mark* next = mark != mask_.marks.end() && mark->span.end <= text.end ? &*mark : nullptr;
      const bool marked = next != nullptr && next->span.begin == at && bytes_[at] == kMaskedAtom;
      const bool suffixed = next != nullptr && next->suffix && next->span.begin == at + 1;
      at = std::max(at + 1, marked ? AddMark(*next) : Read({at, text.end}, suffixed));
    }
    Flush(text.end);
  }

  void Flush(size_t end) {
    if (plain_ < end) out_.push_back({Kind::kCharacter, {plain_, end}});
    plain_ = end;
  }

  size_t Add(Kind kind, Span span, Traits traits = {}) {
    Flush(span.begin);
    out_.push_back({kind, span, traits});
    return plain_ = span.end;
  }

  size_t Open(std::string_view name, Kind fallback, Span span, Traits traits = {}) {
    Add(fallback, span, traits);
    open_.push_back({out_.size() - 1, name});
    return span.end;
  }

  // The index into open_, or its size.
  size_t FindOpen(std::string_view name) const {
    for (size_t i = open_.size(); i > 0 && !open_[i - 1].parsed && open_.size() - i < kMostOpen;
         --i) {
      if (open_[i - 1].name == name) return i - 1;
    }
    return open_.size();
  }

  size_t Close(size_t opened, Span span, Traits traits = {}) {
    closed_ = open_[opened].token;
    open_.resize(opened);
    out_[closed_] = {Kind::kOpen, out_[closed_].span, traits};
    return Add(Kind::kClose, span, traits);
  }

  // Makes one atom of the latest pair.
  void Collapse() {
    const Span whole{out_[closed_].span.begin, out_.back().span.end};
    out_.resize(closed_);
    out_.push_back({Kind::kAtom, whole});
  }

  size_t AddMark(const Mark& mark) {
    Flush(mark.span.begin);
    if (mark.suffix && !out_.empty() && out_.back().span.end == mark.span.begin &&
        (out_.back().kind == Kind::kClose || out_.back().kind == Kind::kAtom)) {
      // The end of a label is written anew.
      if (out_.back().traits.label && out_.back().kind == Kind::kClose) Collapse();
      out_.back().start_tag = false;
      return plain_ = out_.back().span.end = mark.span.end;
    }
    Traits traits = mark.traits;
    traits.masked = true;
    if (mark.kind == Kind::kAtom) return Add(Kind::kAtom, mark.span, traits);
    const size_t opened = mark.kind == Kind::kClose ? FindOpen(mark.name) : open_.size();
    if (opened < open_.size()) return Close(opened, mark.span);
    traits.ordered = true;
    if (mark.kind == Kind::kOpen) {
      Open(mark.name, Kind::kAtom, mark.span, traits);
    } else {
      Add(Kind::kAtom, mark.span, traits);
    }
    out_.back().block = mark.element;
    return mark.span.end;
  }

  size_t Read(Span rest, bool suffixed) {
    static const Pattern footnote(R"(\[\^[^\[\]]{1,200}+\])");
    static const Pattern superscript(R"(\^(?:\\ |[^\s^\[\]\x02\x03]){1,32}+\^(?!\^))");
    const size_t at = rest.begin;
    switch (bytes_[at]) {
      case '!':
        if (rest.size() < 2 || At(at + 1) != '[' || At(at + 2) == '^') return 0;
        return Open("[", Kind::kCharacter, {at, at + 2});
      case '[':
        if (const auto match = footnote.At(bytes_, rest)) {
          return Add(Kind::kAtom, (*match)[0], {.silent = true});
        }
        return Open("[", Kind::kCharacter, {at, at + 1});
      case ']':
        return CloseLink(rest, suffixed);
      case '^':
        // A link as a superscript.
        if (const size_t opened = FindOpen("^");
            opened < open_.size() && IsAmong(At(at - 1), U")]")) {
          return Close(opened, {at, at + 1});
        }
        if (rest.size() == 1 && At(at + 1) == '[') return Open("^", Kind::kCharacter, rest);
        if (const auto match = superscript.At(bytes_, rest)) return Add(Kind::kAtom, (*match)[0]);
        [[fallthrough]];
      case '=':
      case '*':
        return ReadDelimiter(rest);
      default:
        return mask_.abbreviations.empty() ? 0 : ReadWord(rest);
    }
  }

  // A reference that another page defines, a target with spaces, or a span with attributes.
  size_t CloseLink(Span rest, bool suffixed) {
    static const Pattern target(
        R"(\]\[((?!\^)[^\[\]\x80-\xff\x03]{0,200}+)\]|\]\((?:[^()\x03]|\([^()\x03]{0,99}+\)){0,500}+\))");
    const size_t opened = FindOpen("[");
    if (opened == open_.size()) return 0;
    const Span opening = out_[open_[opened].token].span;
    const auto match = target.At(bytes_, rest);
    const bool reference = At(rest.begin + 1) == '[';
    if ((!match && !suffixed) || (reference && IsAsciiWord(At(opening.begin - 1)))) {
      open_.erase(open_.begin() + static_cast<ptrdiff_t>(opened));
      return 0;
    }
    const Span closing = match ? (*match)[0] : Span{rest.begin, rest.begin + 1};
    const Span words{opening.end, closing.begin};
    const bool label = reference && closing.size() == 3;
    Close(opened, closing, {.label = label});
    if (opening.size() == 2) {
      if (!label) values_.push_back({words, Value::Notation::kDescription});
      Collapse();
    } else if (label && (words.In(bytes_).find(' ') == kAbsent ||
                         words.In(bytes_).find_first_of("\r\n\3<") != kAbsent)) {
      Collapse();
    }
    return closing.end;
  }

  // ==marked==, ^^inserted^^, and bold that CommonMark does not close, as in **Note:**this.
  size_t ReadDelimiter(Span rest) {
    const char sign = bytes_[rest.begin];
    const Span run{rest.begin, std::min(bytes_.find_first_not_of(sign, rest.begin), rest.end)};
    if (run.size() != 2) return run.end;
    const char before = At(run.begin - 1);
    const char after = At(run.end);
    const auto blank = [](char byte) { return IsAmong(byte, U" \t\r\n\3"); };
    const size_t opened = FindOpen(run.In(bytes_));
    if (before == sign || after == sign) return run.end;
    const bool in_word = after == kMaskedAtom || WordLength(bytes_.substr(run.end, 4)) > 0;
    if (opened < open_.size() && !blank(before) && (sign == '*' ? in_word : !IsAsciiWord(after))) {
      return Close(opened, run, {.emphasis = true});
    }
    if (blank(after) || IsAsciiWord(before)) return run.end;
    return Open(run.In(bytes_), Kind::kCharacter, run);
  }

  // An abbreviation must stay as its definition spells it.
  size_t ReadWord(Span rest) {
    const std::string_view text = rest.In(bytes_);
    const size_t size = WordLength(text);
    size_t longest = 0;
    const auto [first, last] = mask_.abbreviations.equal_range(text.substr(0, size));
    for (auto entry = first; entry != last; ++entry) {
      const std::string_view term = entry->second;
      if (text.starts_with(term) && WordLength(text.substr(term.size(), 4)) == 0) {
        longest = std::max(longest, term.size());
      }
    }
    if (longest == 0) return rest.begin + size;
    return Add(Kind::kAtom, {rest.begin, rest.begin + longest}, {.masked = true});
  }

  const Mask& mask_;
  std::string_view bytes_;
  Values& values_;
  Tokens out_;
  BudgetVector<Opened> open_;
  size_t closed_ = 0;  // The opening token of the pair that was closed last.
  size_t plain_ = 0;   // Where the text begins that is in no token yet.
};

}  // namespace

Tokens PairExtensions(const Tokens& tokens, const Mask& mask, Values& values) {
  return Pairer(mask, values).Pair(tokens);
}

}  // namespace xiyi::markup::markdown
