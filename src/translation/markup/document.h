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

class RunBuilder;
class Site;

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
  std::string text;           // The passage in the source's markup, escaped.
  std::string words;          // Of the answer, without tags.
  bool mended = false;        // Its tags were wrong, and have been repaired.
  bool untranslated = false;  // The answer had no words, so the source is kept.
};

// What a document is translated for. Both are read only while it is parsed.
struct Destination {
  std::string_view language{};  // A tag of BCP 47. If it is empty, HTML's `lang` is left alone.
  const Site* site = nullptr;   // The pages that are translated with it, if any.
};

class Document {
 public:
  // Whether a Passage::text is short enough.
  using Fits = std::function<bool(std::string_view text)>;
  using Check = std::function<void()>;
  using Reader = std::function<void(RunBuilder& builder)>;

  // Borrows `source`. Throws Error(kInvalidArgument) for XML that is not well formed, with the
  // line, and Error(kLimitExceeded) for what is nested too deeply or needs too much memory.
  // `check` is called often during the parse, which ends with whatever it throws.
  Document(std::string_view source, Markup markup, const Fits& fits, const Check& check = {},
           const Destination& destination = {});
  // The same with the caller's own reader.
  Document(std::string_view source, const Reader& read, const Fits& fits, const Check& check);
  ~Document();

  // In the source's order, except that an attribute comes before the sentence that holds it.
  std::span<const Passage> passages() const;

  // For judging an answer. Safe from any thread, in any order, and more than once.
  Rendering Render(size_t passage, std::string_view answer) const;

  // Appends the translation to `out`, each part as soon as no later answer can change it. Answers
  // that equal Passage::text give the source's own bytes. Whatever the answers, the structure is
  // the source's.
  class Writer {
   public:
    // Borrows both.
    Writer(const Document& document, std::string& out);
    ~Writer();

    // Of the next passage. After the last, `out` is whole.
    Rendering Add(std::string_view answer);

   private:
    class Progress;
    std::unique_ptr<Progress> progress_;
  };

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

// Judges an answer to a passage that is apart from its document. Its text is the answer itself.
Rendering RenderApart(const Passage& passage, std::string_view answer);

}  // namespace xiyi::markup
