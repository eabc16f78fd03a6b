#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/export.h"

namespace xiyi {

// A text of the user's, with or without its right answer.
struct Example {
  std::string text;
  // Its classes, with a subclass written as "售后>退货". Empty means that no class applies. Unset,
  // the text teaches only what the user's texts are like.
  std::optional<std::vector<std::string>> labels{};
  // Whether a model gave the labels. A person's labels for the same text overrule them.
  bool model_labelled = false;
};

// A file of rows, as `xiyi eval` reads them. Empty settings mean the usual ones.
struct ExampleFile {
  std::string path;
  std::string column{};
  std::string label_column{};
  std::string sheet{};
  std::string encoding{};
  // Its rows count as unlabelled, whatever columns they have.
  bool texts_only = false;
};

// Rows that a classification learns from, with no training. Immutable and cheap to copy.
class XIYI_API Examples {
 public:
  Examples() = default;
  // Files are read when the examples are first used with a task, and again when they change.
  explicit Examples(std::vector<Example> rows, std::vector<ExampleFile> files = {});

  static Examples FromFile(std::string path) { return Examples({}, {{std::move(path)}}); }

  bool empty() const { return rows().empty() && files().empty(); }
  const std::vector<Example>& rows() const;
  const std::vector<ExampleFile>& files() const;
  // Of the rows, and of the files' names and settings.
  std::string_view digest() const;

 private:
  struct Content;
  std::shared_ptr<const Content> content_;
};

}  // namespace xiyi
