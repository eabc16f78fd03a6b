#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "translation/planner.h"
#include "xiyi/file_translation.h"

// Translates a file: runs its format's reader to find the passages that no memory has, has the
// model answer each of those once, and runs the reader again.
namespace xiyi::translation {

class Memory;

struct FileRequest {
  std::string name;
  std::string_view bytes;  // Borrowed until the job is done.
  FileOptions options;
  // Runs work on a thread that may take long over it.
  std::function<void(std::function<void()>)> post;
  std::shared_ptr<Memory> memory{};
  std::shared_ptr<const markup::Site> site{};
  std::function<void(size_t done, size_t total)> on_progress{};
};

struct FileResult {
  FileTranslation file;
  float source_confidence = 0;
  std::vector<TranslationNote> notes;  // The file's own, placed by offsets in its text.
};

using FileDone = std::function<void(FileResult)>;

// Never waits or throws. It borrows `setup`, and calls `done` once, on any thread.
void TranslateFile(Setup& setup, FileRequest request, size_t max_text_bytes,
                   TranslationOptions prepared, const CallContext& context, FileDone done);

// Runs the reader without a model, and throws what it throws.
void CheckFile(const std::string& name, std::string_view bytes, const FileOptions& options,
               size_t max_text_bytes);

}  // namespace xiyi::translation
