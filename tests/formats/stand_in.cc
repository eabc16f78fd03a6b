#include "formats/stand_in.h"

#include <gtest/gtest.h>

#include "translation/formats/format.h"

namespace xiyi::formats {
namespace {

class StandIn final : public Answers {
 public:
  explicit StandIn(const Trial* trial) : trial_(trial) {}

  std::optional<Answer> Find(const markup::Passage& passage, const Origin& origin) override {
    outcome.passages.push_back(passage.text);
    outcome.contexts.emplace_back(origin.context);
    if (trial_ == nullptr) return std::nullopt;
    answer_ = trial_->model(passage.text);
    return Answer{answer_, !trial_->fails || !trial_->fails(passage.text)};
  }

  Outcome outcome;

 private:
  const Trial* trial_;
  std::string answer_;
};

}  // namespace

std::string Echo(const std::string& passage) { return passage; }

std::string Shout(const std::string& passage) {
  std::string loud;
  for (size_t at = 0; at < passage.size();) {
    const text::Character character = text::Decode(passage, at);
    const bool of_tag = character.code == 's' && at + 1 < passage.size() &&
                        std::isdigit(static_cast<unsigned char>(passage[at + 1])) != 0 &&
                        (loud.ends_with('<') || loud.ends_with("</"));
    const char own = of_tag ? 's' : static_cast<char>(std::toupper(passage[at] & 0x7F));
    loud += character.code < 0x80 ? own : 'X';
    at += character.size;
  }
  return loud;
}

Outcome Translate(const std::string& name, std::string_view bytes, const Trial& trial) {
  const SourceFile file(name, bytes, trial.options, size_t{16} << 20);
  const Settings settings{
      .fits = [&](std::string_view passage) { return passage.size() <= trial.passage_bytes; },
      .name = name,
      .target = trial.target,
      .bilingual = trial.options.bilingual};
  StandIn silent(nullptr);
  Segments finding(settings, silent);
  file.Translate(finding);

  StandIn model(&trial);
  Segments writing(settings, model);
  model.outcome.bytes = file.Translate(writing);
  model.outcome.warnings = writing.warnings();
  EXPECT_EQ(model.outcome.passages, silent.outcome.passages);
  return std::move(model.outcome);
}

}  // namespace xiyi::formats
