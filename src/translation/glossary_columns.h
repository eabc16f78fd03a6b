#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace xiyi::translation {

struct GlossaryColumns {
  size_t source;
  size_t target;
  // With other languages beside them, a term need not be given in each.
  bool may_be_blank;
};

// Finds a glossary's two columns by their names: languages, or such as "source" and "译文".
class ColumnFinder {
 public:
  // Either language may be empty. Throws Error(kInvalidArgument) for an unknown one.
  ColumnFinder(std::string_view source, std::string_view target);

  // Whether `names` name two different columns, and so are no term and its translation.
  bool IsHeader(std::span<const std::string> names) const;

  // The codes of those that are languages.
  std::vector<std::string> LanguagesIn(std::span<const std::string> names) const;

  // Nothing if `names` do not settle it. If they are `ordered` and no language is given, the
  // first of two languages is the source.
  std::optional<GlossaryColumns> Find(std::span<const std::string> names, bool ordered) const;

  // Why Find gave nothing.
  std::string Complaint(std::span<const std::string> names) const;

 private:
  // Each is "source", "target", a language's code, or empty.
  std::vector<std::string> MeaningsOf(std::span<const std::string> names) const;

  std::string source_;
  std::string target_;
};

}  // namespace xiyi::translation
