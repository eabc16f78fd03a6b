#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "apps/server/handlers.h"
#include "apps/server/http/encoding.h"
#include "files/rows/temporary_input.h"

namespace xiyi::server {

inline constexpr size_t kMaxUploadedRows = 200'000;

// A form that holds a user's file of rows. The file has no name on the disk, so it goes with this
// object, or with the process.
class Upload {
 public:
  // `own_fields` are those that the route takes beside the file's.
  Upload(const HttpCall& call, std::initializer_list<std::string_view> own_fields);

  // Each reads the same rows. Without a column a table need not have one of the usual names.
  rows::InputOptions Options() const;

  // Empty if the form does not have it.
  std::string_view Field(std::string_view name) const;

  // Throws if the client has left, the deadline has passed, or there are too many rows.
  void CheckRow(size_t index) const;

 private:
  CallContext context_;
  http::Form form_;
  rows::TemporaryInput input_;
};

}  // namespace xiyi::server
