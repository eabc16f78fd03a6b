#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/text/unicode.h"
#include "xiyi/markup.h"

// Splits a text into passages for a model, and puts the answers back into its markup.
namespace xiyi::markup {

// One or more whole sentences of one line or block, or part of a sentence that is too long.
struct Passage {
  // For the model: one line, with references decoded. Inline markup is <s1>…</s1>, and what must
  // stay as it is (code, a URL, a placeholder) is <s2/>, numbered from 1 in each passage.
  std::string text;
  bool tagged = false;
  std::string words;  // The same without tags.
  text::Span source;
};

// What was made of a model's answer.
struct Rendering {
  // The passage in the source's markup, escaped, and all that follows it up to the next passage.
  std::string text;
  std::string words;          // Of the answer, without tags.
  bool mended = false;        // Its tags were wrong, and have been repaired.
  bool untranslated = false;  // The answer had no words, so the source is kept.
};

class Document {
 public:
  // Whether a Passage::text is short enough.
  using Fits = std::function<bool(std::string_view text)>;

  // Borrows `source`. Throws Error(kInvalidArgument) for XML that is not well formed, with the
  // line, and Error(kLimitExceeded) for what is nested too deeply or needs too much memory.
  // `check` is called often during the parse, which ends with whatever it throws.
  Document(std::string_view source, Markup markup, const Fits& fits,
           const std::function<void()>& check = {});
  ~Document();

  std::span<const Passage> passages() const;

  // The output is Lead(), and then each passage's Rendering::text. An answer that equals
  // Passage::text gives the source's own bytes. Whatever the answer, the structure is the
  // source's, and as many lines come out as went in.
  std::string_view Lead() const;
  // Safe from any thread, in any order, and more than once.
  Rendering Render(size_t passage, std::string_view answer) const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

}  // namespace xiyi::markup
