#pragma once

#include <string_view>

// Signs that an answer is not whole, though the model ended it itself.
namespace xiyi::translation {

// Some GGUF files of HY-MT declare "$" as their end token. This is whether `answer` seems to stop
// where it would have had one.
bool StopsAtDollar(std::string_view answer, std::string_view source);

// Whether it is a few letters for a long source, or closes braces that nothing opened, as what is
// left of a server's broken chat template does.
bool IsFragment(std::string_view answer, std::string_view source);

}  // namespace xiyi::translation
