#pragma once

#include <string_view>
#include <vector>

namespace xiyi::task {

// Where each word of the name that begins `codes` ends. A name is the words of ICU's dictionary up
// to the first function word or mark. `codes` are folded.
std::vector<size_t> NameWords(std::u32string_view codes);

}  // namespace xiyi::task
