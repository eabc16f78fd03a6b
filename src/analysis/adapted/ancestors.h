#pragma once

#include <vector>

#include "analysis/query.h"
#include "models/model.h"

namespace xiyi::analysis::adapted {

// How a prompt tells whose children it asks for. The prefix names each ancestor, and marks in the
// text show where each is, since the same words may stand in several places:
//
//   人名: 李某 检查项目: 血糖 … 王某的血糖是5.6，‹李某›的«血糖»是7.1
//
// An adapter that was not trained on marks gets the parent's name alone.
class Ancestors {
 public:
  // Of the children of the query's finding `parent`, which may be kNoParent.
  Ancestors(const models::AdaptedModel& model, const Query& query, int parent);

  // From [CLS] on.
  std::vector<int32_t> Prefix() const;

  // The tokens of a window of the text, with spans that count from its beginning. A mark's is
  // empty.
  std::vector<text::Token> Marked(Span window) const;

 private:
  struct Ancestor {
    const Label* label;
    Span span;
  };

  const models::AdaptedModel& model_;
  const Query& query_;
  std::vector<Ancestor> ancestors_;  // The outermost first.
};

}  // namespace xiyi::analysis::adapted
