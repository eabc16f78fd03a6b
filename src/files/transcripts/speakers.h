#pragma once

#include <cstddef>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace xiyi::transcripts {

enum class NameKind {
  kRole,       // 客服, Speaker 2
  kPerson,     // 张三, 王经理
  kLatinName,  // Ann Lee, but also Colour
  kOther,      // Perhaps a nickname
  kNoName,     // 地址, Note, 明天
};

NameKind KindOfName(std::string_view name);

// Tells speakers from other words that stand where a speaker's name would. It goes by those who
// have spoken so far, so that later turns change nothing, unless they repeat a name that was
// refused.
class Speakers {
 public:
  // Each candidate is counted before the first is judged.
  void Count(std::string_view name) { ++counts_[name]; }
  void Add(std::string_view name);

  bool Has(std::string_view name) const { return known_.contains(name); }
  // `doubtful` is as in Heading.
  bool Admits(std::string_view name, bool doubtful) const;

 private:
  std::unordered_map<std::string_view, size_t> counts_;
  std::unordered_set<std::string_view> known_;
  bool has_latin_name_ = false;
  bool has_nickname_ = false;
  bool has_customer_ = false;
};

}  // namespace xiyi::transcripts
