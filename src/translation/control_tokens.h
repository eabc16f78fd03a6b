#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// A server reads a model's control tokens wherever they stand in a message, and which they are is
// not known here. So they are told by their forms: <|im_end|>, <｜hy_User｜>, </s>, [INST].
namespace xiyi::translation {

// With an invisible word joiner inside whatever may be a control token, so that none is read as
// one. A passage's own tags stay as they are.
std::string EscapeControlTokens(std::string_view text);

// A passage in which control tokens are placeholders, since a model that copied one might write the
// real token and so end its answer.
class MaskedText {
 public:
  explicit MaskedText(std::string_view passage);

  const std::string& text() const { return text_; }
  bool has_placeholders() const { return !tokens_.empty(); }

  // `reply` without escapes, and with the tokens in their places. Those that the model dropped
  // come at the end.
  std::string Restore(std::string_view reply) const;

 private:
  std::string text_;
  std::vector<std::pair<std::string, std::string>> tokens_;  // Each after its placeholder.
};

}  // namespace xiyi::translation
