#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::quality {

// Model-written texts from the shipped adapter's training rows, each filed under the label that it
// had there. `training/run texts` makes assets/general_texts.tsv.
class GeneralTexts {
 public:
  GeneralTexts();

  // Up to `count` texts whose labels are worded most like this one, the likest first.
  std::vector<std::string_view> About(const Label& label, size_t count) const;

 private:
  struct Topic {
    double norm;
    std::vector<std::string_view> texts;
  };

  std::vector<Topic> topics_;
  // From a character, or a pair of them, to the topics whose wording has it.
  std::map<std::string_view, std::vector<size_t>> index_;
};

}  // namespace xiyi::quality
