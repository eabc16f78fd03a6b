#include "translation/formats/messages/source.h"

#include <algorithm>

#include "translation/markup/characters.h"

namespace xiyi::formats::message {
namespace {

class SourceReader {
 public:
  std::optional<Source> Read(const RichText& message, const MessageSyntax& syntax) && {
    source_.syntax = syntax;
    Flatten(message);
    std::optional<Branch> whole = FindChoices(view_);
    if (!whole || !MaskChoices(*whole)) return std::nullopt;
    source_.whole = std::move(*whole);
    source_.has_choices = !source_.whole.choices.empty();
    source_.syntax.icu |= source_.has_choices;
    if (!source_.has_choices) source_.whole.span.end -= TakeAccelerator();
    ReadSyntax();
    if (syntax.count) FindCounter();
    return std::move(source_);
  }

 private:
  void Flatten(const RichText& message) {
    for (const Inline& piece : message) {
      if (piece.kind == Kind::kCharacter) {
        source_.text += piece.text;
        for (const char byte : piece.text) view_ += byte >= 1 && byte < kControl ? kControl : byte;
      } else {
        source_.tags.emplace_hint(source_.tags.end(), source_.text.size(), &piece);
        source_.text += ' ';
        view_ += piece.kind == Kind::kAtom ? kCallersAtom : kBarrier;
      }
    }
  }

  // Hides all of each choice but its branches. False if a pair of the caller's crosses a branch.
  bool MaskChoices(const Branch& branch) {
    for (const Choice& choice : branch.choices) {
      size_t from = choice.span.begin;
      for (const Branch& inner : choice.branches) {
        std::fill_n(&view_[from], inner.span.begin - from, kBarrier);
        from = inner.span.end;
        int depth = 0;
        for (auto tag = source_.tags.lower_bound(inner.span.begin);
             tag != source_.tags.end() && tag->first < from && depth >= 0; ++tag) {
          depth += (tag->second->kind == Kind::kOpen) - (tag->second->kind == Kind::kClose);
        }
        if (depth != 0 || !MaskChoices(inner)) return false;
      }
      std::fill_n(&view_[from], choice.span.end - from, kBarrier);
    }
    return true;
  }

  // Returns how many bytes it took.
  size_t TakeAccelerator() {
    if (view_.find_first_of("&_~") == view_.npos) return 0;
    std::string masked = view_;
    MaskDirectives(masked, source_.syntax);
    source_.accelerator = FindAccelerator(masked, source_.syntax.underscores);
    if (!source_.accelerator) return 0;
    const text::Span span = source_.accelerator->span;
    source_.text.erase(span.begin, span.size());
    view_.erase(span.begin, span.size());
    std::map<size_t, const Inline*> moved;
    for (const auto& [at, tag] : source_.tags)
      moved.emplace(at < span.begin ? at : at - span.size(), tag);
    source_.tags = std::move(moved);
    return span.size();
  }

  void ReadSyntax() {
    source_.directives = MaskDirectives(view_, source_.syntax);
    source_.syntax.dollar |= source_.directives.dollar;
    source_.syntax.bars &= !source_.has_choices;
    source_.syntax.icu |=
        source_.directives.braces && source_.text.find("''{") != source_.text.npos;
    // A message that puts an argument in single quotes is not for MessageFormat.
    source_.curls = source_.syntax.icu || (source_.directives.braces && !source_.syntax.percent &&
                                           source_.text.find("'{") == view_.npos &&
                                           source_.text.find("}'") == view_.npos);
    source_.tokens =
        FindTokens(view_, {source_.syntax.bars, source_.syntax.icu, source_.has_choices,
                           source_.syntax.dollar, source_.directives.qt});
    size_t from = 0;
    const auto note_words = [&](size_t end) {
      for (; from < end; ++from) source_.in_words.set(static_cast<unsigned char>(view_[from]));
    };
    for (const Token& token : source_.tokens) {
      note_words(token.span.begin);
      from = token.span.end;
      source_.curls |= token.role == Token::Role::kApostrophe;
      source_.has_markup |=
          (token.role == Token::Role::kEndTag && view_[token.span.begin] == '<') ||
          StartsReference(token.span.In(view_)) ||
          (token.role == Token::Role::kBoundary && !token.name.empty());
    }
    note_words(view_.size());
  }

  void FindCounter() {
    for (const Directive& directive : source_.directives.all) {
      if (!Counts(directive.span.In(source_.text))) continue;
      if (!source_.counter.empty()) return source_.syntax.count.reset();
      source_.counter = directive.span;
    }
  }

  Source source_;
  std::string view_;
};

}  // namespace

std::optional<Source> ReadSource(const RichText& message, const MessageSyntax& syntax) {
  return SourceReader().Read(message, syntax);
}

bool IsNameByte(char byte) { return markup::IsAsciiWord(byte) || byte == '_'; }

bool StartsReference(std::string_view rest) {
  if (!rest.starts_with('&')) return false;
  const auto name = rest.substr(1, 33);
  const auto end = std::ranges::find_if(name, [](char c) { return !IsNameByte(c) && c != '#'; });
  return end != name.begin() && end != name.end() && *end == ';';
}

}  // namespace xiyi::formats::message
