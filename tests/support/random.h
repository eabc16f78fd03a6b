#pragma once

#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace xiyi::testing {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  size_t Below(size_t bound) { return engine_() % bound; }

  std::vector<float> Normal(size_t count, float deviation = 1, float mean = 0) {
    std::normal_distribution<float> distribution(mean, deviation);
    std::vector<float> values(count);
    for (float& value : values) value = distribution(engine_);
    return values;
  }

  // Up to `most` pieces of text of every awkward kind, broken UTF-8 among them.
  std::string Text(size_t most) {
    using namespace std::string_view_literals;
    static const std::vector<std::string_view> kPieces = {
        "商品",   "没收到",  "退",   "款",    "，",
        "。",     "！",      "”",    "hello", "World",
        ". ",     " ",       "  ",   "\n",    "\r\n",
        "\t",     "３",      "3.14", "😡",    "👨‍👩‍👧",
        "é",      "e\u0301", "㈱",   "ﬁ",     "▁",
        "[SEP]",  "[CLS]",   "\0"sv, "\xFF",  "\xE4\xB8",
        "\u200B", "\u3000"};
    std::string text;
    for (size_t count = Below(most + 1); count > 0; --count) text += kPieces[Below(kPieces.size())];
    return text;
  }

  // `bytes` with a few bytes changed, and sometimes cut short.
  std::string Damage(std::string bytes, size_t within) {
    for (size_t count = 1 + Below(3); count > 0; --count) {
      const char byte = Below(2) == 0 ? static_cast<char>(engine_()) : "0123456789-"[Below(11)];
      bytes[Below(std::min(within, bytes.size()))] = byte;
    }
    if (Below(5) == 0) bytes.resize(Below(bytes.size()));
    return bytes;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace xiyi::testing
