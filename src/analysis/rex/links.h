#pragma once

#include <vector>

#include "analysis/rex/hint.h"

namespace xiyi::analysis::rex {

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
