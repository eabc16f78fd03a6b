#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "files/rows/writer.h"

namespace xiyi::rows {

// How an output format writes rows. A row is an input part, which depends only on the input and
// lets --resume recognise the row, and then an added part, which holds the results and ends the
// line.
class Layout {
 public:
  virtual ~Layout() = default;

  // Called once, before the rest. `first` is null if the input has no rows.
  virtual std::string Header(const Row* first) = 0;

  virtual void AppendInputPart(const Row& row, std::string& out) const = 0;
  virtual void AppendAddedPart(const Row& row, const OrderedJson& added,
                               std::string& out) const = 0;

  // Whether an added part that has reached an LF ends there.
  virtual bool IsComplete(std::string_view last_line, bool is_first_line) const = 0;

  // The object that was added, with a table's filled cells as strings. Null if it is not this
  // layout's.
  virtual OrderedJson ParseAddedPart(std::string_view added_part) const = 0;
};

// Some spreadsheets skip white space first, and East Asian ones accept the full-width signs.
// A table gets such a cell with an apostrophe before it.
bool CouldBeFormula(std::string_view cell);

std::unique_ptr<Layout> MakeLayout(const OutputOptions& options);

}  // namespace xiyi::rows
