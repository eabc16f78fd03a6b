#pragma once

#include <optional>
#include <string>

#include "service/quality/corrections.h"
#include "service/quality/labelled.h"

namespace xiyi::cli {

// A file to score or train on, which may be xiyi's own output. The classes of an output are the
// model's answers, and count as right only where a person changed or checked them.
class ReviewedOutput {
 public:
  ReviewedOutput(const rows::InputOptions& input, std::string label_column);

  // With an output's text columns, and all its sheets unless one was named.
  const rows::InputOptions& input() const { return source_.input; }
  // Whether the classes that would be read are an output's. A pipe shows that only once it is open.
  bool IsOutput(const rows::Reader& reader);

  // The rest are for an output. This must come first.
  void ChooseClassification(const Task& task);
  // Nothing if the row has no person's answer. Throws for a faulty one.
  std::optional<quality::LabelledRow> Read(const rows::Row& row, const Task& task);
  // Says how many rows count, and throws if none does.
  void Conclude() const;

 private:
  bool HasOutputClasses() const;

  quality::ExampleSource source_;
  std::string column_;
  size_t reviewed_ = 0;
  size_t others_ = 0;
};

}  // namespace xiyi::cli
