#include "runtime/generation/chat_template.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace xiyi::generation {

// A sequence of special tokens, which begin with '<', and plain text.
using Markers = std::array<std::string_view, 4>;

struct ChatFormat {
  struct RoleTokens {
    Markers before;
    Markers after;
  };

  Markers start;
  std::array<RoleTokens, 3> turns;  // By Message::Role.
  Markers ends;                     // Stop tokens. The first identifies the format.
  Markers restart{};                // Before a message that follows the assistant's.
  bool omits_empty_system = false;
};

namespace {

constexpr std::string_view kHeader = "<|start_header_id|>";
constexpr std::string_view kBody = "<|end_header_id|>";

constexpr std::array<ChatFormat, 4> kFormats = {{
    // HY-MT 1.8B.
    {{"<｜hy_begin▁of▁sentence｜>"},
     {{{{}, {"<｜hy_place▁holder▁no▁3｜>"}},
       {{"<｜hy_User｜>"}, {}},
       {{"<｜hy_Assistant｜>"}, {"<｜hy_place▁holder▁no▁2｜>"}}}},
     {"<｜hy_place▁holder▁no▁2｜>", "<｜hy_end▁of▁sentence｜>"}},
    // HY-MT 7B.
    {{"<|startoftext|>"},
     {{{{}, {"<|extra_4|>"}}, {{}, {"<|extra_0|>"}}, {{}, {"<|eos|>"}}}},
     {"<|eos|>", "<|extra_5|>"},
     {"<|startoftext|>"},
     true},
    // ChatML.
    {{},
     {{{{"<|im_start|>", "system\n"}, {"<|im_end|>", "\n"}},
       {{"<|im_start|>", "user\n"}, {"<|im_end|>", "\n"}},
       {{"<|im_start|>", "assistant\n"}, {"<|im_end|>", "\n"}}}},
     {"<|im_end|>"}},
    // Llama 3.
    {{"<|begin_of_text|>"},
     {{{{kHeader, "system", kBody, "\n\n"}, {"<|eot_id|>"}},
       {{kHeader, "user", kBody, "\n\n"}, {"<|eot_id|>"}},
       {{kHeader, "assistant", kBody, "\n\n"}, {"<|eot_id|>"}}}},
     {"<|eot_id|>"}},
}};

// Neighbouring texts are tokenised together, as they were in training.
class Writer {
 public:
  explicit Writer(const text::ByteBpe& tokenizer) : tokenizer_(tokenizer) {}

  void AddText(std::string_view text) { text_ += text; }

  void Add(const Markers& marks) {
    for (const std::string_view mark : marks) {
      if (!mark.starts_with('<')) {
        AddText(mark);
        continue;
      }
      const std::optional<int32_t> id = tokenizer_.IdOfAdded(mark);
      if (!id) Fail(ErrorCode::kModel, "the model's tokenizer lacks {}", mark);
      Flush().push_back(*id);
    }
  }

  std::vector<int32_t>& Flush() {
    std::ranges::copy(tokenizer_.Ids(std::exchange(text_, {})), std::back_inserter(ids_));
    return ids_;
  }

 private:
  const text::ByteBpe& tokenizer_;
  std::string text_;
  std::vector<int32_t> ids_;
};

}  // namespace

ChatTemplate::ChatTemplate(const text::ByteBpe& tokenizer, std::span<const int32_t> end_tokens)
    : tokenizer_(tokenizer), end_tokens_(end_tokens.begin(), end_tokens.end()) {
  for (const ChatFormat& format : kFormats) {
    if (!tokenizer.IdOfAdded(format.ends[0])) continue;
    format_ = &format;
    // An ordinary token is never a stop token: some copies of the 7B list "$" as one.
    std::erase_if(end_tokens_, [&](int32_t id) { return !tokenizer.BytesOf(id).empty(); });
    for (const std::string_view mark : format.ends) {
      if (const std::optional<int32_t> id = tokenizer.IdOfAdded(mark)) end_tokens_.push_back(*id);
    }
    return;
  }
}

std::vector<int32_t> ChatTemplate::Apply(std::span<const Message> messages) const {
  if (format_ == nullptr) {
    Fail(ErrorCode::kModel, "this model's chat format is not HY-MT's, ChatML or Llama 3's");
  }
  const auto turn = [&](Message::Role role) { return format_->turns[static_cast<size_t>(role)]; };
  Writer writer(tokenizer_);
  writer.Add(format_->start);
  if (format_->omits_empty_system && !messages.empty() &&
      messages[0].role == Message::Role::kSystem && messages[0].content.empty()) {
    messages = messages.subspan(1);
  }
  bool answered = false;
  for (const Message& message : messages) {
    if (std::exchange(answered, message.role == Message::Role::kAssistant))
      writer.Add(format_->restart);
    writer.Add(turn(message.role).before);
    writer.AddText(message.content);
    writer.Add(turn(message.role).after);
  }
  writer.Add(turn(Message::Role::kAssistant).before);
  return std::move(writer.Flush());
}

bool ChatTemplate::Ends(int32_t id) const { return std::ranges::count(end_tokens_, id) > 0; }

}  // namespace xiyi::generation
