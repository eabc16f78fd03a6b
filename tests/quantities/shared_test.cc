#include <iostream>

#include "quantities/found.h"
#include "support/shared_data.h"

namespace xiyi::analysis::quantities {
namespace {

TEST(Quantities, AgreeWithThePublicSample) {
  SKIP_WITHOUT_SHARED("eval/values");
  const auto rows = testing::ReadJsonLines(testing::SharedPath("eval/values/recognizers.jsonl"));
  size_t right = 0;
  for (const OrderedJson& row : rows) {
    const bool date = row["type"] == "date";
    const auto found = Find(date ? ValueType::kDate : ValueType::kAmount,
                            row["text"].get<std::string>(), ReadToday(row.value("today", "")));
    if (found.size() != 1 || found[0].value.text.empty() || !found[0].value.end.empty()) continue;
    const std::string& value = found[0].value.text;
    right +=
        row["value"] == (row["value"].is_string() ? OrderedJson(value) : OrderedJson::parse(value));
  }
  std::cout << right << " of " << rows.size() << " have the right value\n";
  EXPECT_GE(100 * right, 95 * rows.size());
}

}  // namespace
}  // namespace xiyi::analysis::quantities
