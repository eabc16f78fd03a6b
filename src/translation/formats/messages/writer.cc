#include "translation/formats/messages/writer.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/format.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::message {
namespace {

// A role, a literal or part of a link. Markdown's `code` is none.
bool IsRestructured(std::string_view bytes) {
  const bool code = bytes.size() > 2 && bytes[0] == '`' && bytes[1] != '`' && bytes.back() == '`';
  return !code && bytes.find('`') != bytes.npos;
}

// `brackets` is the category of those that may stand on this side.
bool Delimits(char32_t code, std::u32string_view ascii, uint32_t brackets) {
  if (text::IsSpace(code) || markup::IsAmong(code, ascii)) return true;
  const uint32_t signs = brackets | U_GC_PD_MASK | U_GC_PO_MASK | U_GC_PI_MASK | U_GC_PF_MASK;
  return code >= 0x80 && (U_GET_GC_MASK(static_cast<UChar32>(code)) & signs) != 0;
}

// reStructuredText sees markup only between spaces and certain signs, which Chinese may lack.
bool HidesMarkup(const Part& left, std::string_view before, const Part& right,
                 std::string_view after) {
  if (left.source.empty() == right.source.empty()) return false;
  if (left.source.empty()) {
    const char32_t last = text::Decode(before, markup::LastCharacterAt(before)).code;
    return IsRestructured(after) && after[0] != ' ' && !Delimits(last, U"-:/'\"<([{", U_GC_PS_MASK);
  }
  const bool ends = before[0] == ' ' || before.find('`') != before.rfind('`');
  return IsRestructured(before) && ends &&
         !Delimits(text::Decode(after, 0).code, U"-.,:;!?\\/'\")]}>", U_GC_PE_MASK);
}

class PartWriter {
 public:
  PartWriter(const Source& source, std::vector<Part> parts)
      : source_(source),
        parts_(std::move(parts)),
        has_backticks_(source.text.find('`') != source.text.npos) {}

  Written Finish() && {
    MakeWordsSafe();
    if (source_.accelerator) {
      std::vector<std::string*> words;
      for (Part& part : parts_) {
        if (!part.words.empty()) words.push_back(&part.words);
      }
      MarkAccelerator(*source_.accelerator, words);
    }
    RichText text = Join();
    return {std::move(text), in_order_};
  }

 private:
  std::string_view BytesOf(const Part& part) const {
    return part.source.empty() ? part.words : part.source.In(source_.text);
  }

  // Whether the sign that `rest` begins with could be read as syntax. `next` follows it.
  bool IsUnsafe(std::string_view rest, char next) const {
    const char sign = rest[0];
    const bool added = !source_.in_words[static_cast<unsigned char>(sign)];
    const bool letter = markup::IsAsciiLetter(next);
    if (source_.accelerator && sign == source_.accelerator->marker[0] && added) return true;
    switch (sign) {
      case '{':
      case '}':
        return true;
      case '%':
        return letter || markup::IsAmong(next, U"({<@%") || (source_.directives.printf && added) ||
               (source_.directives.qt && markup::IsAsciiDigit(next));
      case '$':
        return source_.syntax.dollar || letter || markup::IsAmong(next, U"_({");
      case '<':
        return letter || markup::IsAmong(next, U"/!?") ||
               (added && (source_.has_markup || source_.has_choices));
      case '&':
        return StartsReference(rest) || (added && source_.has_markup);
      case '@':
        return added && (source_.syntax.bars || next == ':');
      case '|':
        return source_.syntax.bars || source_.has_choices;
      case '#':
        return source_.has_choices || next == '{';
      case '`':
        return added && has_backticks_;
      case '~':
        return source_.syntax.tilde;
      case '\\':
        return added && markup::IsAmong(next, U"{$%");
      default:
        return false;
    }
  }

  // Few formats can escape a sign, and each does it differently. So it takes its full-width form,
  // and an apostrophe its curly one, which no format reads.
  void MakeWordsSafe() {
    const bool doubles =
        source_.syntax.percent ||
        (source_.directives.printf && !source_.directives.qt && !source_.in_words['%']);
    char before = ' ';
    bool in_wide_brackets = false;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const std::string_view words = parts_[i].words;
      std::string safe;
      for (size_t at = 0; at < words.size(); before = words[at++]) {
        char next = i + 1 < parts_.size() ? BytesOf(parts_[i + 1])[0] : ' ';
        if (at + 1 < words.size()) next = words[at + 1];
        if (words[at] == '%' && doubles) {
          safe += "%%";
        } else if (words[at] == '\'' && source_.curls) {
          safe += markup::IsAmong(before, U" ([") ? "‘" : "’";
        } else if (IsUnsafe(words.substr(at), next) || (words[at] == '>' && in_wide_brackets)) {
          if (markup::IsAmong(words[at], U"<>")) in_wide_brackets = words[at] == '<';
          text::AppendUtf8(static_cast<char32_t>(words[at] - '!') + U'！', safe);
        } else {
          safe += words[at];
        }
      }
      if (words.empty()) before = 'x';
      parts_[i].words = std::move(safe);
    }
  }

  // Whether `right` would be read as more of `left`, as after $name, %1 or --all.
  bool WouldJoin(const Part& left, const Part& right) const {
    const std::string_view bytes = BytesOf(left);
    const char first = BytesOf(right)[0];
    if (has_backticks_ && HidesMarkup(left, bytes, right, BytesOf(right))) return true;
    if (left.source.empty()) {
      // An option or a name has no letter before it.
      return !right.source.empty() && (first == '-' || IsNameByte(first)) &&
             IsNameByte(bytes.back()) &&
             (right.source.begin == 0 || !IsNameByte(source_.text[right.source.begin - 1]));
    }
    if (!right.source.empty() && right.source.begin == left.source.end) return false;
    const char was = left.source.end < source_.text.size() ? source_.text[left.source.end] : ' ';
    if (bytes.starts_with("@:") || bytes.starts_with("@.")) {
      return first != was && first != ' ' && IsNameByte(bytes.back());
    }
    if (markup::IsAsciiDigit(bytes.back()) && markup::IsAsciiDigit(first)) return true;
    return (IsNameByte(bytes.back()) || markup::IsAmong(bytes.back(), U"$%")) &&
           IsNameByte(first) && !IsNameByte(was);
  }

  // The directives that take their arguments by position, in the translation's order.
  std::vector<const Directive*> Positionals() const {
    std::vector<const Directive*> found;
    const auto begin_of = [](const Directive& directive) { return directive.span.begin; };
    for (const Part& part : parts_) {
      for (auto one =
               std::ranges::lower_bound(source_.directives.all, part.source.begin, {}, begin_of);
           one != source_.directives.all.end() && one->span.begin < part.source.end; ++one) {
        if (one->positional()) found.push_back(&*one);
      }
    }
    return found;
  }

  // What is written for such directives if the model has reordered them, by their offsets.
  std::map<size_t, std::pair<size_t, std::string>> Reordered() {
    const std::vector<const Directive*> written = Positionals();
    if (std::ranges::is_sorted(written)) return {};
    std::vector<const Directive*> due = written;
    std::ranges::sort(due);
    const bool numbers = source_.syntax.numbered && !source_.has_choices &&
                         std::ranges::all_of(source_.directives.all, [&](const Directive& one) {
                           return one.role == Directive::Role::kNumberable ||
                                  one.role == Directive::Role::kLiteral ||
                                  (!one.positional() && source_.text[one.span.begin] != '%');
                         });
    in_order_ = numbers;
    std::map<size_t, std::pair<size_t, std::string>> changes;
    for (size_t i = 0; i < due.size(); ++i) {
      const text::Span span = (numbers ? due : written)[i]->span;
      const std::string_view bytes = due[i]->span.In(source_.text);
      changes[span.begin] = {
          span.end, numbers ? Formatted("%{}${}", i + 1, bytes.substr(1)) : std::string(bytes)};
    }
    return changes;
  }

  RichText Join() {
    RichText pieces;
    const auto add_words = [&](std::string_view words) {
      if (words.empty()) return;
      if (pieces.empty() || pieces.back().kind != Kind::kCharacter) pieces.emplace_back();
      pieces.back().text += words;
    };
    const auto add_source = [&](text::Span span) {
      for (auto tag = source_.tags.lower_bound(span.begin);
           tag != source_.tags.end() && tag->first < span.end; ++tag) {
        add_words(text::Span{span.begin, tag->first}.In(source_.text));
        pieces.push_back(*tag->second);
        span.begin = tag->first + 1;
      }
      add_words(span.In(source_.text));
    };
    const auto changes = Reordered();
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Part& part = parts_[i];
      // Too few words were left for this line, and a message must not gain a line end at its end.
      if (part.line_break && (i + 1 == parts_.size() || parts_[i + 1].line_break ||
                              parts_[i + 1].words.starts_with('\n'))) {
        continue;
      }
      if (i > 0 && WouldJoin(parts_[i - 1], part)) add_words(" ");
      add_words(part.words);
      text::Span rest = part.source;
      for (auto change = changes.lower_bound(rest.begin);
           change != changes.end() && change->first < rest.end; ++change) {
        add_source({rest.begin, change->first});
        add_words(change->second.second);
        rest.begin = change->second.first;
      }
      add_source(rest);
    }
    return pieces;
  }

  const Source& source_;
  std::vector<Part> parts_;
  const bool has_backticks_;
  bool in_order_ = true;
};

}  // namespace

Written Write(const Source& source, std::vector<Part> parts) {
  return PartWriter(source, std::move(parts)).Finish();
}

}  // namespace xiyi::formats::message
