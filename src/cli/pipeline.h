#pragma once

#include <functional>
#include <future>

#include "rows/reader.h"
#include "rows/writer.h"

namespace xiyi::cli {

// Starts the work on one text. The answer has the key "error" if it failed.
using StartAnswer = std::function<std::future<OrderedJson>(const std::string& text)>;

// Streams rows from `reader` to `writer` in order, with up to `in_flight` being answered at once.
// An answer is written as soon as it is ready, even while the reader waits on a pipe. Returns
// whether the output holds them all, and none has an error.
bool AnswerRows(rows::Reader& reader, rows::Writer& writer, const StartAnswer& start,
                size_t in_flight, bool show_progress);

}  // namespace xiyi::cli
