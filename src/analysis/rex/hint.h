#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/query.h"
#include "models/model.h"

// RexUniNLU's prompt:
//
//   [CLS]  [PREFIX] path so far  [TYPE] label  [TYPE] label …  [PREFIX] …  [SEP] text [SEP]
//
// Groups cannot see each other, nor can the labels of one group; their positions restart likewise.
// The limits and the order of labels are those that the weights were trained with.
namespace xiyi::analysis::rex {

inline constexpr std::string_view kClassifyMarker = "[CLASSIFY]";
inline constexpr std::string_view kMultiClassifyMarker = "[MULTICLASSIFY]";

// What upstream's tokenizer takes for special tokens. In analysis, users' text never becomes one.
std::array<text::WordPiece::Literal, 9> Literals(const models::SpecialTokens& special);

// Throws Error(kLimitExceeded) for a label that no hint can hold.
void CheckLabelLengths(const models::RexModel& model, const std::vector<Label>& labels,
                       TaskKind kind);

// A path found so far, and the labels to ask about next.
struct Group {
  // The group for the children of `label`, whose span has these tokens.
  Group Extended(const models::RexModel& model, const Label& label, TaskKind kind,
                 std::span<const int32_t> span, int index) const;

  std::vector<int32_t> path;  // "label: span,label: span"
  const std::vector<Label>* labels;
  int parent;  // The job's own index for the path's last step.
};

struct Question {
  const Group* group;
  const Label* label;
};

// The part of a prompt that precedes the text.
struct Hint {
  // How many tokens of text fit after the hint.
  size_t WindowSize() const { return models::kRexSequenceTokens - 1 - sequence.size(); }

  // The outputs are each question's [TYPE], then the first `read` tokens of the text.
  nn::Sequence WithText(std::span<const int32_t> text, size_t read) const;

  nn::Sequence sequence;
  std::vector<Question> questions;
};

// Fills hints, one after another, with the labels of some groups. Catch-all classes are left out.
class HintWriter {
 public:
  HintWriter(const models::RexModel& model, TaskKind kind) : model_(model), kind_(kind) {}

  // `groups` are borrowed by the hints too.
  void Begin(std::span<const Group> groups);
  // Returns null once every label has been put in a hint.
  std::shared_ptr<const Hint> Next();

 private:
  struct Wording {
    const Label* label;
    std::string text;
    std::vector<int32_t> ids;  // From [TYPE] on.
  };

  const std::vector<Wording>& WordingsOf(const std::vector<Label>& labels);
  // Adds as many of the first group's remaining labels as fit.
  void AddGroup(const std::vector<Wording>& wordings, Hint& hint);

  const models::RexModel& model_;
  TaskKind kind_;
  std::map<const std::vector<Label>*, std::vector<Wording>> wordings_;
  std::span<const Group> groups_;
  size_t next_label_ = 0;
};

// A span whose three links all exist. Tokens count from the window's first.
struct Hit {
  size_t first;
  size_t last;
  size_t question;
  float logit;  // Of its weakest link.
};

// RexUniNLU's head: the logits of links between the rows of one pass.
class Links {
 public:
  // Rotates the rows in place. They are those of Hint::WithText.
  Links(const models::RexModel& model, const kernels::Kernels& kernels, const Hint& hint,
        const nn::Sequence& sequence, nn::Output rows);

  size_t tokens() const { return tokens_; }

  float Start(size_t token, size_t question) const { return Logit(questions_ + token, question); }
  float End(size_t token, size_t question) const { return Logit(question, questions_ + token); }
  float Pair(size_t first, size_t last) const {
    return Logit(questions_ + first, questions_ + last);
  }

  // By first token, then last, then question. Pairs are scored only where both other links exist.
  std::vector<Hit> HitsAbove(float floor) const;

 private:
  float Logit(size_t from, size_t to) const;

  const kernels::Kernels& kernels_;
  nn::Output rows_;
  size_t questions_;
  size_t tokens_;
};

}  // namespace xiyi::analysis::rex
