#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/export.h"

namespace xiyi {

struct Term {
  std::string source;
  std::string target;
};

// Terms that must be translated in a given way. It is indexed once, and cheap to copy.
class XIYI_API Glossary {
 public:
  Glossary() = default;
  // Throws Error(kInvalidArgument) for a blank term, or one that has two translations.
  explicit Glossary(std::vector<Term> terms);

  // CSV, TSV or JSON. The languages choose among columns that are named for theirs; either may be
  // empty. Throws Error, naming the line at fault.
  static Glossary FromFile(const std::string& path, std::string_view source = {},
                           std::string_view target = {});

  bool empty() const { return index_ == nullptr; }

  // Both together, without indexing either again. Where they have the same term, this one's counts.
  Glossary Over(const Glossary& base) const;

  // Those that occur in `text`, once each and in its order. Of overlapping ones the longest counts.
  std::vector<Term> TermsIn(std::string_view text) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace xiyi
