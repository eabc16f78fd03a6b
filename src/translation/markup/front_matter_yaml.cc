#include <yaml.h>

#include <algorithm>
#include <new>
#include <vector>

#include "translation/markup/characters.h"
#include "translation/markup/front_matter.h"

namespace xiyi::markup::front_matter {
namespace yaml {

class Parser {
 public:
  // Borrows `text`.
  explicit Parser(std::string_view text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // Valid until the next call. Null after an error.
  const yaml_event_t* Next() {
    ParseBudget::Step();
    yaml_event_delete(&event_);
    return yaml_parser_parse(&parser_, &event_) == 0 ? nullptr : &event_;
  }

 private:
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

bool IsKeyword(std::string_view plain) {
  return IsListed(AsciiLowerCase(plain), " .inf .nan false n no null off on true y yes ");
}

// Whether YAML 1.1 or 1.2 reads it as something other than a string, or might.
bool IsTyped(std::string_view plain) {
  return IsKeyword(plain) ||
         (IsAsciiDigit(plain.empty() ? '0' : plain[0]) &&
          plain.find_first_not_of("0123456789abcdefABCDEFoxTZ_+-.: ") == plain.npos);
}

bool CanBePlain(std::string_view text, bool in_flow) {
  if (text.empty() || !IsPrintable(text) || text::Trim(text) != text || IsTyped(text)) return false;
  const auto has = [text](std::string_view part) { return text.find(part) != text.npos; };
  return !IsAsciiPunctuation(text[0]) && !has(": ") && !has(" #") && !text.ends_with(':') &&
         (!in_flow || text.find_first_of(",[]{}:?") == text.npos);
}

std::string SingleQuoted(std::string_view text) {
  if (!IsPrintable(text)) return DoubleQuoted(text);
  std::string quoted = "'";
  for (const char byte : text) quoted.append(byte == '\'' ? 2 : 1, byte);
  return quoted + '\'';
}

// Calls change(line) for each line after the first that is not blank, with its line end.
template <typename Change>
std::string ChangeLines(std::string_view text, Change change) {
  std::string changed;
  for (size_t at = 0; at < text.size();) {
    const std::string_view line =
        text.substr(at, std::min(text.find('\n', at), text.size() - 1) + 1 - at);
    const bool blank = line.find_first_not_of(" \r\n") == line.npos;
    changed += at == 0 || blank ? std::string(line) : change(line);
    at += line.size();
  }
  return changed;
}

// A block scalar has no escapes, so its own lines are translated, and its header stays.
void AddBlock(std::string_view source, text::Span whole, const Path& path, Strings& strings) {
  const size_t header_end = source.find('\n', whole.begin);
  if (header_end >= whole.end) return;
  const size_t begin = source.find_first_not_of(" \r\n", header_end);
  if (begin >= whole.end) return;
  const text::Span span{begin, source.find_last_not_of(" \t\r\n", whole.end - 1) + 1};
  if (span.end <= span.begin) return;
  const std::string indent(begin - source.rfind('\n', begin) - 1, ' ');
  bool regular = !indent.empty();
  std::string text = ChangeLines(span.In(source), [&](std::string_view line) {
    regular &= line.starts_with(indent);
    return std::string(line.substr(regular ? indent.size() : 0));
  });
  if (!regular) return;
  strings.push_back({path, span, std::move(text), [indent](std::string_view translation) {
                       return ChangeLines(translation, [&](std::string_view line) {
                         return indent + std::string(line);
                       });
                     }});
}

void AddScalar(std::string_view source, text::Span span, const yaml_event_t& event,
               const Path& path, bool in_flow, Strings& strings) {
  const auto& scalar = event.data.scalar;
  // An alias may use it as a slug, and a tag may make it anything.
  if (scalar.anchor != nullptr || scalar.tag != nullptr) return;
  std::string text(reinterpret_cast<const char*>(scalar.value), scalar.length);
  if (scalar.style == YAML_LITERAL_SCALAR_STYLE || scalar.style == YAML_FOLDED_SCALAR_STYLE) {
    AddBlock(source, span, path, strings);
  } else if (scalar.style == YAML_SINGLE_QUOTED_SCALAR_STYLE) {
    strings.push_back({path, span, std::move(text), SingleQuoted});
  } else if (scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE) {
    strings.push_back({path, span, std::move(text), DoubleQuoted});
  } else if (!IsTyped(text)) {
    strings.push_back({path, span, std::move(text), [in_flow](std::string_view translation) {
                         return CanBePlain(translation, in_flow) ? std::string(translation)
                                                                 : DoubleQuoted(translation);
                       }});
  }
}

struct Collection {
  Path path;
  bool mapping = false;
  bool flow = false;
  bool at_key = false;  // Of a mapping, for the node that came last.
  Path value{};         // Where its next value is.
};

}  // namespace yaml

bool ReadYaml(std::string_view source, text::Span body, Strings& strings) {
  // libyaml's marks count characters, and only go forwards.
  size_t characters = 0;
  size_t offset = body.begin;
  const auto offset_of = [&](const yaml_mark_t& mark) {
    offset = text::SkipCodePoints(source, offset, mark.index - std::min(mark.index, characters));
    characters = std::max(characters, mark.index);
    return offset;
  };
  // It skips a byte-order mark in ways that differ between its versions.
  if (body.In(source).starts_with("\uFEFF")) return false;
  yaml::Parser parser(body.In(source));
  std::vector<yaml::Collection> open(1);
  while (const yaml_event_t* event = parser.Next()) {
    const yaml_event_type_t type = event->type;
    if (type == YAML_STREAM_END_EVENT) return true;
    if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT) open.pop_back();
    const bool mapping = type == YAML_MAPPING_START_EVENT;
    const bool collection = mapping || type == YAML_SEQUENCE_START_EVENT;
    if (!collection && type != YAML_SCALAR_EVENT && type != YAML_ALIAS_EVENT) continue;

    yaml::Collection& parent = open.back();
    parent.at_key = parent.mapping && !parent.at_key;
    if (parent.at_key) parent.value = {.machine = true};
    const Path& path = parent.mapping ? parent.value : parent.path;
    if (collection) {
      if (open.size() > kMaxDepth) FailTooDeep();
      const bool flow = mapping ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
      open.push_back({path, mapping, flow || parent.flow});
    } else if (type == YAML_SCALAR_EVENT && parent.at_key) {
      parent.value = parent.path.Into(
          {reinterpret_cast<const char*>(event->data.scalar.value), event->data.scalar.length});
    } else if (type == YAML_SCALAR_EVENT) {
      const size_t begin = offset_of(event->start_mark);
      yaml::AddScalar(source, {begin, offset_of(event->end_mark)}, *event, path, parent.flow,
                      strings);
    }
  }
  return false;
}

}  // namespace xiyi::markup::front_matter
