#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xiyi::translation {

// Watches an answer as it comes for a loop: the same characters over and over, in a way that the
// source does not account for. Time is linear in the answer's length.
class LoopGuard {
 public:
  // Borrows `source`.
  explicit LoopGuard(std::string_view source) : source_(source) {}

  // Takes whole characters. False once there is a loop; the rest of `piece` is then dropped.
  bool Add(std::string_view piece);

  // The answer reached its cap, so less is needed to call its end a loop.
  void EndAtCap();

  bool looped() const { return looped_; }
  // Without the repeats, once there is a loop.
  const std::string& text() const { return text_; }
  // The part of text() that no later loop can take away.
  std::string_view Settled() const;

 private:
  // For each distance, how many of the last characters equal the one that far before them.
  class Echoes {
   public:
    void Add(char32_t character);

    const std::u32string& characters() const { return characters_; }
    size_t periods() const { return runs_.size(); }
    size_t Run(size_t period) const { return runs_[period - 1]; }

   private:
    std::u32string characters_;
    std::vector<uint32_t> runs_;
  };

  void LookForLoop(size_t least_repeats, size_t least_run);
  bool SourceRepeatsLike(size_t period, size_t run);
  void CutAt(size_t period);
  size_t BytesOf(size_t characters) const;

  std::string_view source_;
  std::vector<size_t> source_runs_;  // The longest for each period, once they are needed.
  std::string text_;
  Echoes echoes_;
  bool looped_ = false;
};

}  // namespace xiyi::translation
