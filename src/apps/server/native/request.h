#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "service/call.h"
#include "service/fields.h"
#include "service/tasks.h"

// The JSON requests of xiyi's own routes.
namespace xiyi::server {

// What any request about texts says, beside its options.
struct TextsRequest {
  service::Texts Take() {
    if (!one && !many) Invalid("give text or texts");
    return service::Texts(std::exchange(texts, {}));
  }

  // The id is spliced in as it came, so that a long number keeps its digits.
  std::string WithId(const OrderedJson& row) const {
    std::string line = ToJsonLine(row);
    if (one && !id.empty()) line.insert(1, R"("id":)" + id + ",");
    return line;
  }

  std::vector<std::optional<std::string>> texts;
  std::optional<std::vector<std::optional<std::string>>> pairs;
  bool one = false;
  bool many = false;
  std::string id;  // JSON.
};

// What a route takes beside "text" and "texts".
enum class Also { kNothing, kTurns, kPairs };

// `spec` is null for a route that has no task.
TextsRequest ReadTextsRequest(std::string body, service::Fields fields, service::TaskSpec* spec,
                              Also also);

// The options' field "examples", with the limit that a request has.
service::Field ExamplesField(Options& options);

}  // namespace xiyi::server
