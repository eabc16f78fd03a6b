#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Guesses a reply's next tokens from its prompt, since a translation copies names, numbers and
// tags. This is known as prompt lookup.
namespace xiyi::generation {

// How often guesses have lately been right, by how many tokens had matched before them.
class AcceptanceRates {
 public:
  AcceptanceRates();

  // `matched` is at least 1.
  double Of(size_t matched) const { return rates_[IndexOf(matched)]; }
  void Record(size_t matched, bool right);

 private:
  static constexpr size_t kLengths = 6;
  static size_t IndexOf(size_t matched) { return (matched < kLengths ? matched : kLengths) - 1; }

  std::array<double, kLengths> rates_{};
  std::array<size_t, kLengths> counts_{};
};

// For one reply.
class Drafter {
 public:
  // Borrows the rates, which all replies share.
  Drafter(std::span<const int32_t> prompt, AcceptanceRates& rates)
      : prompt_(prompt.begin(), prompt.end()), runs_(prompt.size()), rates_(rates) {}

  // Takes the reply's next token. The rates learn from it whether or not its guess was used.
  void Follow(int32_t id);

  // What follows the longest match for the reply's end in the prompt. It may be empty.
  std::span<const int32_t> Draft() const;
  // For each of the draft's first `most` tokens, the chance that it and all before it are right.
  // Hopeless ones are left out.
  std::vector<double> Chances(size_t most) const;

 private:
  const std::vector<int32_t> prompt_;
  // For each place in the prompt, how many tokens before it match the reply's end.
  std::vector<uint32_t> runs_;
  size_t place_ = 0;   // Where the draft begins.
  size_t copied_ = 0;  // The last place that proved right.
  AcceptanceRates& rates_;
};

}  // namespace xiyi::generation
