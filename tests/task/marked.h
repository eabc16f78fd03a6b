#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "analysis/task/questions.h"
#include "task/sketch.h"
#include "xiyi/error.h"

namespace xiyi::testing {

// A description in the markup of training/data/descriptions.
struct Marked {
  explicit Marked(std::string_view row) {
    using enum task::Role;
    static const std::map<char, task::Role> roles = {
        {'f', kField}, {'c', kClass},     {'o', kFallback}, {'p', kMention},   {'n', kNote},
        {'t', kTag},   {'q', kOwner},     {'h', kHeading},  {'d', kDimension}, {'r', kRange},
        {'y', kClaim}, {'s', kSentiment}, {'e', kEntities}, {'m', kMulti},     {'x', kOtherJob}};
    for (size_t at = 0; at < row.size(); ++at) {
      const size_t bar = row.find_first_not_of("+cdefhmnopqrstxy23>", at + 1);
      if (row.substr(at, 2) == "\\n") {
        text += '\n';
        ++at;
      } else if (row[at] != '{' || bar == at + 1 || bar == row.npos || row[bar] != '|') {
        text += row[at];
      } else {
        const std::string_view role = row.substr(at + 1, bar - at - 1);
        const size_t digit = role.find_first_of("23");
        const size_t begin = text.size();
        at = row.find('}', bar);
        text += row.substr(bar + 1, at - bar - 1);
        marks.push_back({roles.at(role[role.starts_with('+')]),
                         static_cast<uint8_t>(digit == role.npos ? 0 : role[digit] - '1'),
                         role.ends_with('>'),
                         role.starts_with('+'),
                         {begin, text.size()}});
      }
    }
  }

  std::vector<Question> Read() const { return task::Choose(text, {{marks, 1}}); }

  std::string text;
  std::vector<task::Mark> marks;
};

// `folder` is train or dev.
inline std::vector<Marked> MarkedRows(const char* folder) {
  std::vector<Marked> rows;
  for (const auto& file :
       std::filesystem::directory_iterator(std::filesystem::path(MARKED_DESCRIPTIONS) / folder)) {
    std::ifstream lines(file.path());
    for (std::string line; std::getline(lines, line);) rows.emplace_back(line);
  }
  return rows;
}

// Each question's kind and Sketch, or "refused".
template <typename Read>
std::string SketchOfReading(const Read& read, bool with_descriptions = true) try {
  std::string sketch;
  for (const Question& question : read()) {
    sketch += (sketch.empty() ? "" : "; ") + KindName(question.task) + " " +
              Sketch(question.task.labels(), with_descriptions);
  }
  return sketch;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kInvalidArgument) throw;
  return "refused";
}

}  // namespace xiyi::testing
