#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "xiyi/export.h"

namespace xiyi {

// Something about a translation that a person should look at. kRepetition, kCutShort, kUntranslated
// and kWrongScript mark a passage that further tries did not mend, and come with kIncomplete.
struct TranslationNote {
  enum class Kind {
    kTermMissed,    // A glossary's term is not in the translation, even after a second try.
    kTagsMended,    // The model misplaced inline tags or placeholders, and xiyi put them back.
    kRepetition,    // The model began to repeat itself, and was stopped.
    kCutShort,      // The answer reached its limit of tokens, or ended too soon.
    kUntranslated,  // The model gave no words, or the source's, so the source's stand there.
    kContextCut,    // The context was too long for a prompt, so only its end was shown.
    kWrongScript,   // Much of the answer is not in the target's script.
  };

  Kind kind;
  std::string message;
  // The passage of the source, in bytes.
  size_t start_pos = 0;
  size_t end_pos = 0;
};

// Such as "term_missed".
XIYI_API std::string_view NameOf(TranslationNote::Kind kind);

}  // namespace xiyi
