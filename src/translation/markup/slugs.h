#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

// The anchors that renderers of Markdown make from the text of headings.
namespace xiyi::markup {

enum class Slugger : uint8_t {
  kGitHub,  // Also Docusaurus, Astro and Jekyll's GFM.
  kHugo,
  kVitePress,
  kPymdown,  // pymdownx.slugs.
  kPythonUnicode,
  kPythonAscii,  // MkDocs' default.
  kKramdown,
};

inline constexpr std::array kSluggers = {
    Slugger::kGitHub,        Slugger::kHugo,        Slugger::kVitePress, Slugger::kPymdown,
    Slugger::kPythonUnicode, Slugger::kPythonAscii, Slugger::kKramdown};

// Before it is made unique. It may be empty.
std::string Slug(Slugger slugger, std::string_view text);

// Only the letters and digits, in small letters. It is the same for a text and for most slugs that
// any renderer makes of it.
std::string BareSlug(std::string_view text);

// Gives the headings of one page their anchors, in order, with a number on each repeated one.
class UniqueSlugs {
 public:
  explicit UniqueSlugs(Slugger slugger) : slugger_(slugger) {}

  // An id that the page gives explicitly. Call it before Next.
  void Reserve(const std::string& id);
  std::string Next(std::string_view text);

 private:
  bool IsPython() const;

  Slugger slugger_;
  std::map<std::string, size_t> taken_;  // With the last number that was tried after each.
};

}  // namespace xiyi::markup
