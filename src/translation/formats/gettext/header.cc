#include "translation/formats/gettext/header.h"

#include <unicode/locid.h>

#include <algorithm>

#include "base/error.h"
#include "base/text/unicode.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::po {
namespace {

// The field's line, without its end.
std::optional<text::Span> LineOfField(std::string_view header, std::string_view name) {
  const std::string wanted = markup::AsciiLowerCase(name) + ':';
  for (text::Span line; line.begin < header.size(); line.begin = line.end + 1) {
    line.end = std::min(header.find('\n', line.begin), header.size());
    if (markup::AsciiLowerCase(line.In(header).substr(0, wanted.size())) == wanted) return line;
  }
  return std::nullopt;
}

// With the script and region that are likely, if it names none.
icu::Locale LikelyLocale(std::string_view name) {
  std::string id(name.substr(0, std::min<size_t>(name.find_first_of(".@ "), 32)));
  std::ranges::replace(id, '-', '_');
  const size_t end = std::min(id.find('_'), id.size());
  if (name.ends_with("@latin")) id.insert(end, "_Latn");
  if (name.ends_with("@cyrillic")) id.insert(end, "_Cyrl");
  for (const auto& [other, usual] :
       {std::pair("no", "nb"), {"fil", "tl"}, {"iw", "he"}, {"in", "id"}}) {
    if (id.compare(0, end, other) != 0) continue;
    id.replace(0, end, usual);
    break;
  }
  icu::Locale locale(id.c_str());
  UErrorCode status = U_ZERO_ERROR;
  locale.addLikelySubtags(status);
  return locale;
}

}  // namespace

std::optional<std::string_view> HeaderField(std::string_view header, std::string_view name) {
  const std::optional<text::Span> line = LineOfField(header, name);
  if (!line) return std::nullopt;
  return text::Trim(line->In(header).substr(name.size() + 1));
}

void SetHeaderField(std::string& header, std::string_view name, std::string_view value) {
  const std::string field = Formatted("{}: {}", name, value);
  if (const std::optional<text::Span> line = LineOfField(header, name)) {
    header.replace(line->begin, line->size(), field);
    return;
  }
  if (!header.empty() && !header.ends_with('\n')) header += '\n';
  header.append(field).push_back('\n');
}

bool NamesLanguage(std::string_view field) {
  return !field.empty() && markup::IsAsciiLetter(field[0]) &&
         !markup::IsListed(markup::AsciiLowerCase(field), " language lang ll ll_cc none und xx ");
}

bool IsSameLanguage(std::string_view field, const std::string& tag) {
  const icu::Locale named = LikelyLocale(field);
  const icu::Locale wanted = LikelyLocale(tag);
  if (std::string_view(named.getLanguage()) == wanted.getLanguage()) {
    return std::string_view(named.getScript()) == wanted.getScript();
  }
  // Some translators write the language's name.
  icu::UnicodeString units;
  std::string name;
  wanted.getDisplayLanguage(icu::Locale::getEnglish(), units).toUTF8String(name);
  return name.size() > 3 &&
         markup::AsciiLowerCase(field).find(markup::AsciiLowerCase(name)) != name.npos;
}

std::string LocaleOf(const std::string& tag) {
  const icu::Locale given(tag.c_str());
  const std::string language = given.getLanguage();
  const std::string_view script = given.getScript();
  // A region is what tells the scripts of Chinese apart.
  const std::string region = language == "zh" ? LikelyLocale(tag).getCountry() : given.getCountry();
  std::string name = region.empty() ? language : Formatted("{}_{}", language, region);
  if (script != LikelyLocale(language).getScript()) {
    if (script == "Latn") name += "@latin";
    if (script == "Cyrl") name += "@cyrillic";
  }
  return name;
}

}  // namespace xiyi::formats::po
