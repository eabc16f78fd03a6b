#include "translation/markup/slugs.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>

#include "base/text/unicode.h"
#include "translation/markup/budget.h"
#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace slugs {

// In small letters. With `decompose`, in NFKD.
std::u32string Folded(std::string_view text, bool decompose) {
  std::u32string codes;
  for (size_t at = 0; at < text.size();) {
    ParseBudget::Step();
    const text::Character character = text::Decode(text, at);
    at += character.size;
    std::array<utf8proc_int32_t, 18> parts = {static_cast<utf8proc_int32_t>(character.code)};
    utf8proc_ssize_t count = 1;
    if (decompose && character.code >= 0x80) {
      count = utf8proc_decompose_char(
          parts[0], parts.data(), parts.size(),
          static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT), nullptr);
    }
    for (utf8proc_ssize_t i = 0; i < std::min(count, std::ssize(parts)); ++i) {
      codes += static_cast<char32_t>(utf8proc_tolower(parts[i]));
    }
  }
  return codes;
}

utf8proc_category_t CategoryOf(char32_t code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code));
}

bool IsAlphanumeric(char32_t code) {
  const utf8proc_category_t category = CategoryOf(code);
  return IsLetter(code) || (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO);
}

bool Keeps(Slugger slugger, char32_t code) {
  const utf8proc_category_t category = CategoryOf(code);
  switch (slugger) {
    case Slugger::kGitHub:
      return (IsWordCharacter(code) && category != UTF8PROC_CATEGORY_NO) ||
             category == UTF8PROC_CATEGORY_PC || IsAmong(code, U"- ");
    case Slugger::kHugo:
      return IsLetter(code) || category == UTF8PROC_CATEGORY_ND || IsAmong(code, U"_- ");
    case Slugger::kVitePress:
      return code >= ' ' && (code < 0x300 || code > 0x36F);
    case Slugger::kPymdown:
      return IsAlphanumeric(code) || IsAmong(code, U"_- ");
    case Slugger::kPythonUnicode:
      return IsAlphanumeric(code) || IsAmong(code, U"_-") || text::IsSpace(code);
    case Slugger::kPythonAscii:
      return IsAsciiWord(code) || IsAmong(code, U"_- \t");
    case Slugger::kKramdown:
      return IsAsciiWord(code) || IsAmong(code, U"- ");
  }
  return false;
}

void TrimEnds(std::u32string& codes, bool (*spare)(char32_t)) {
  while (!codes.empty() && spare(codes.back())) codes.pop_back();
  codes.erase(codes.begin(), std::ranges::find_if_not(codes, spare));
}

}  // namespace slugs

std::string Slug(Slugger slugger, std::string_view text) {
  const bool vitepress = slugger == Slugger::kVitePress;
  const bool python = slugger == Slugger::kPythonAscii || slugger == Slugger::kPythonUnicode;
  std::u32string codes = slugs::Folded(text, vitepress || slugger == Slugger::kPythonAscii);
  std::erase_if(codes, [slugger](char32_t code) { return !slugs::Keeps(slugger, code); });
  if (python) slugs::TrimEnds(codes, text::IsSpace);
  if (slugger == Slugger::kKramdown) {
    codes.erase(codes.begin(), std::ranges::find_if(codes, IsAsciiLetter));
  }
  for (char32_t& code : codes) {
    const bool special = vitepress && (IsAsciiPunctuation(code) || IsAmong(code, U"“”‘’"));
    if (special || text::IsSpace(code)) code = '-';
  }
  if (vitepress) slugs::TrimEnds(codes, [](char32_t code) { return code == '-'; });
  std::string slug = vitepress && !codes.empty() && IsAsciiDigit(codes[0]) ? "_" : "";
  for (const char32_t code : codes) {
    if (code != '-' || !slug.ends_with('-') || (!python && !vitepress))
      text::AppendUtf8(code, slug);
  }
  return slug;
}

std::string BareSlug(std::string_view text) {
  std::string bare;
  for (const char32_t code : slugs::Folded(text, true)) {
    if (slugs::IsAlphanumeric(code)) text::AppendUtf8(code, bare);
  }
  return bare;
}

bool UniqueSlugs::IsPython() const {
  return slugger_ == Slugger::kPymdown || slugger_ == Slugger::kPythonUnicode ||
         slugger_ == Slugger::kPythonAscii;
}

void UniqueSlugs::Reserve(const std::string& id) {
  if (IsPython()) taken_.try_emplace(id);
}

std::string UniqueSlugs::Next(std::string_view text) {
  std::string slug = Slug(slugger_, text);
  if (slug.empty() && slugger_ == Slugger::kHugo) slug = "heading";
  if (slug.empty() && slugger_ == Slugger::kKramdown) slug = "section";
  const auto [entry, is_new] = taken_.try_emplace(slug);
  if (is_new && (!slug.empty() || !IsPython())) return slug;
  // Python-Markdown counts on from a number that the slug ends in.
  size_t first = 0;
  const size_t digits = slug.find_last_not_of("0123456789") + 1;
  if (IsPython() && digits > 0 && digits < slug.size() && slug[digits - 1] == '_') {
    std::from_chars(&slug[digits], slug.data() + slug.size(), first);
    slug.resize(digits - 1);
  }
  slug += IsPython() ? '_' : '-';
  while (true) {
    ParseBudget::Step();
    std::string numbered = slug + std::to_string(first + ++entry->second);
    if (taken_.try_emplace(numbered).second) return numbered;
  }
}

}  // namespace xiyi::markup
