// TOML, and JSON, whose values are written much as TOML's are. The libraries for JSON do not tell
// where a string stands.
#include <algorithm>
#include <charconv>
#include <optional>

#include "translation/markup/characters.h"
#include "translation/markup/front_matter.h"

namespace xiyi::markup::front_matter {
namespace toml {

std::string Literal(std::string_view text) {
  if (!IsPrintable(text) || text.find('\'') != text.npos) return DoubleQuoted(text);
  return '\'' + std::string(text) + '\'';
}

// What stands between triple quotes, with them. `lead` is any line end after the first three.
std::string MultiLine(std::string_view text, bool literal, std::string_view lead) {
  std::string escaped;
  literal &= text.find("'''") == text.npos && !text.ends_with('\'');
  for (size_t at = 0; at < text.size();) {
    const size_t next = std::min(text.find('\n', at), text.size() - 1) + 1;
    std::string_view line = text.substr(at, next - at);
    const size_t ending = line.ends_with("\r\n") ? 2 : line.ends_with('\n') ? 1 : 0;
    line.remove_suffix(ending);
    // It would end the front matter.
    const bool fence = line.starts_with("+++") || line.starts_with("---");
    literal &= !fence && IsPrintable(line);
    if (fence) escaped += line[0] == '+' ? "\\u002B" : "\\u002D";
    const std::string quoted = DoubleQuoted(line.substr(fence ? 1 : 0));
    escaped.append(quoted, 1, quoted.size() - 2).append(text.substr(next - ending, ending));
    at = next;
  }
  const std::string quotes(3, literal ? '\'' : '"');
  // The parser drops one line end there.
  if (lead.empty() && (text.starts_with('\n') || text.starts_with("\r\n"))) lead = "\n";
  return std::string(quotes).append(lead).append(literal ? text : escaped).append(quotes);
}

class Parser {
 public:
  Parser(std::string_view source, size_t at, bool json, Strings& strings)
      : source_(source), at_(at), json_(json), strings_(strings) {}

  size_t offset() const { return at_; }

  bool ReadTables() {
    Path table;
    for (SkipLines(); at_ < source_.size(); SkipLines()) {
      if (Take("[")) {
        const bool array = Take("[");
        table = {};
        if (!ReadKey(table) || !Take(array ? "]]" : "]")) return false;
      } else if (!ReadMember(table, 0)) {
        return false;
      }
      SkipAny(" \t");
      if (at_ < source_.size() && !IsAmong(source_[at_], U"#\r\n")) return false;
    }
    return true;
  }

  bool ReadValue(const Path& path, size_t depth) {
    ParseBudget::Step();
    if (depth > kMaxDepth) FailTooDeep();
    const size_t begin = at_;
    if (Take("[")) return ReadList("]", [&] { return ReadValue(path, depth + 1); });
    if (Take("{")) return ReadList("}", [&] { return ReadMember(path, depth + 1); });
    if (!AtQuote()) return ReadBareValue();
    const bool literal = source_[at_] == '\'';
    const bool multi_line = !json_ && Starts(literal ? "'''" : R"(""")");
    std::string lead;
    std::optional<std::string> text = ReadString(multi_line, lead);
    if (!text) return false;
    String string{path, {begin, at_}, std::move(*text), literal ? Literal : DoubleQuoted};
    if (multi_line) {
      string.encode = [literal, lead](std::string_view translation) {
        return MultiLine(translation, literal, lead);
      };
    }
    strings_.push_back(std::move(string));
    return true;
  }

 private:
  bool Starts(std::string_view wanted) const { return source_.substr(at_).starts_with(wanted); }
  bool AtQuote() const { return Starts("\"") || (!json_ && Starts("'")); }

  bool Take(std::string_view wanted) {
    const bool found = Starts(wanted);
    if (found) at_ += wanted.size();
    return found;
  }

  void SkipAny(std::string_view bytes) {
    at_ = std::min(source_.find_first_not_of(bytes, at_), source_.size());
  }
  void SkipBlanks() { SkipAny(json_ ? " \t\r\n" : " \t"); }

  // And comments.
  void SkipLines() {
    for (SkipAny(" \t\r\n"); !json_ && Starts("#"); SkipAny(" \t\r\n")) {
      at_ = std::min(source_.find('\n', at_), source_.size());
    }
  }

  template <typename ReadItem>
  bool ReadList(std::string_view close, ReadItem read_item) {
    SkipLines();
    if (Take(close)) return true;
    while (read_item()) {
      SkipLines();
      if (Take(close)) return true;
      if (!Take(",")) break;
      SkipLines();
      if (!json_ && Take(close)) return true;
    }
    return false;
  }

  bool ReadKey(Path& path) {
    do {
      SkipBlanks();
      const size_t begin = at_;
      if (AtQuote()) {
        std::string lead;
        const std::optional<std::string> key = ReadString(false, lead);
        if (!key) return false;
        path = path.Into(*key);
      } else {
        SkipAny("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
        if (json_ || at_ == begin) return false;
        path = path.Into(source_.substr(begin, at_ - begin));
      }
      SkipBlanks();
    } while (!json_ && Take("."));
    return true;
  }

  bool ReadMember(Path path, size_t depth) {
    if (!ReadKey(path) || !Take(json_ ? ":" : "=")) return false;
    SkipBlanks();
    return ReadValue(path, depth);
  }

  // A number, a truth value or a date.
  bool ReadBareValue() {
    const size_t end = std::min(source_.find_first_of(",]}#\r\n", at_), source_.size());
    const std::string_view value = text::Trim(source_.substr(at_, end - at_));
    at_ = end;
    if (value.empty()) return false;
    if (IsListed(value, json_ ? " false null true " : " +inf +nan -inf -nan false inf nan true ")) {
      return value.find(' ') == value.npos;
    }
    return (IsAsciiDigit(value[0]) || IsAmong(value[0], U"+-")) &&
           value.find_first_not_of("0123456789abcdefABCDEFoxTtZz_+-.: ") == value.npos;
  }

  std::optional<std::string> ReadString(bool multi_line, std::string& lead) {
    const char quote = source_[at_];
    const std::string quotes(multi_line ? 3 : 1, quote);
    at_ += quotes.size();
    if (multi_line) lead = Take("\n") ? "\n" : Take("\r\n") ? "\r\n" : "";
    std::string text;
    while (at_ < source_.size()) {
      ParseBudget::Step();
      if (Take(quotes)) {
        for (int more = 0; multi_line && more < 2 && Take(quotes.substr(2)); ++more) text += quote;
        return text::IsValidUtf8(text) ? std::optional(text) : std::nullopt;
      }
      const char byte = source_[at_++];
      if (byte == '\\' && quote == '"') {
        if (!ReadEscape(multi_line, text)) break;
      } else if ((byte == '\n' || byte == '\r') && !multi_line) {
        break;
      } else {
        text += byte;
      }
    }
    return std::nullopt;
  }

  // After its backslash.
  bool ReadEscape(bool multi_line, std::string& text) {
    if (at_ == source_.size()) return false;
    if (multi_line && IsAmong(source_[at_], U" \t\r\n")) {
      SkipAny(" \t");
      if (!Starts("\n") && !Starts("\r\n")) return false;
      SkipAny(" \t\r\n");
      return true;
    }
    const char letter = source_[at_++];
    if (const size_t known = std::string_view(json_ ? "bfnrt\"\\/" : "bfnrt\"\\").find(letter);
        known != std::string_view::npos) {
      text += "\b\f\n\r\t\"\\/"[known];
      return true;
    }
    uint32_t code = 0;
    if ((letter != 'u' && (json_ || letter != 'U')) || !ReadHex(letter == 'u' ? 4 : 8, code))
      return false;
    if (json_ && code >> 10 == 0xD800 >> 10) {
      uint32_t low = 0;
      if (!Take("\\u") || !ReadHex(4, low) || low >> 10 != 0xDC00 >> 10) return false;
      code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    }
    if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return false;
    text::AppendUtf8(code, text);
    return true;
  }

  bool ReadHex(size_t digits, uint32_t& code) {
    if (source_.size() - at_ < digits) return false;
    const char* first = &source_[at_];
    at_ += digits;
    return std::from_chars(first, first + digits, code, 16).ptr == first + digits;
  }

  std::string_view source_;
  size_t at_;
  bool json_;
  Strings& strings_;
};

}  // namespace toml

bool ReadToml(std::string_view source, text::Span body, Strings& strings) {
  return toml::Parser(source.substr(0, body.end), body.begin, false, strings).ReadTables();
}

size_t ReadJson(std::string_view source, size_t begin, Strings& strings) {
  toml::Parser parser(source, begin, true, strings);
  return source.substr(begin).starts_with('{') && parser.ReadValue({}, 0) ? parser.offset() : 0;
}

}  // namespace xiyi::markup::front_matter
