#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "xiyi/error.h"
#include "xiyi/export.h"
#include "xiyi/translation_note.h"

namespace xiyi {

struct FileOptions {
  // One of text, html, xml, markdown, mdx, srt, vtt, ass, po, json, xliff, android, docx and xlsx.
  // By default the file's name and its first bytes tell.
  std::string format{};
  // Of a text file that has no byte-order mark and is not in UTF-8: any name that ICU knows.
  std::string encoding{};
  // Each cue of subtitles keeps its source's words under the translation.
  bool bilingual = false;
};

struct FileNote {
  TranslationNote::Kind kind;
  std::string message;
  std::string place;  // Such as "line 12", or "paragraph 3 of the body".
};

// All that is known of a file's translation, but for its bytes.
struct FileReport {
  std::string format;
  // As in Translation.
  std::string source;
  std::string target;
  std::vector<FileNote> notes;
  // What concerns the file as a whole, such as text in it that could not be reached.
  std::vector<std::string> warnings;
  size_t passages = 0;
  // Those that went to the model. The others were repeats, or were known from an earlier run.
  size_t passages_sent = 0;
  size_t prompt_tokens = 0;
  size_t output_tokens = 0;
  // With kIncomplete the file is whole, and `notes` mark the passages at fault.
  std::optional<Error> error;
};

struct FileTranslation : FileReport {
  std::string bytes;
};

// What Translator::TranslateFile throws for kIncomplete.
class XIYI_API IncompleteFile : public Error {
 public:
  // `file` must have an error.
  explicit IncompleteFile(FileTranslation file);

  const FileTranslation& file() const noexcept { return *file_; }

 private:
  std::shared_ptr<const FileTranslation> file_;
};

struct FolderEntry : FileReport {
  enum class Outcome {
    kTranslated,
    kCopied,     // It has nothing that xiyi translates.
    kUnchanged,  // The output is up to date, and was left alone.
    kBeside,     // The output could not be replaced without loss, so PATH.xiyi-new was written.
    kFailed,     // Nothing was written.
  };

  std::string path;  // Within both folders.
  Outcome outcome = Outcome::kFailed;
};

struct FolderOptions {
  FileOptions file{};  // Its format must be empty.
  // Patterns of fnmatch(3), for paths or names that are copied and not translated.
  std::vector<std::string> exclude{};
  // Called on the caller's thread as each file ends.
  std::function<void(const FolderEntry& entry, size_t done, size_t total)> on_file{};
};

}  // namespace xiyi
