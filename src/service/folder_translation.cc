#include "service/folder_translation.h"

#include <fcntl.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "base/error.h"
#include "base/mutex.h"
#include "files/rows/text_source.h"
#include "service/file_kinds.h"
#include "service/folder_listing.h"
#include "service/output_folder.h"
#include "translation/markup/site.h"

namespace xiyi::service {
namespace {

using EntryOutcome = FolderEntry::Outcome;

// Enough to keep every stream busy. A file under way takes many times its size in memory, and no
// descriptor. One that is larger than all of these bytes runs alone.
constexpr size_t kMostFilesAtOnce = 64;
constexpr uint64_t kMostBytesAtOnce = uint64_t{8} << 20;

std::string TargetCode(const TranslationOptions& options) {
  const std::optional<Language> language = FindLanguage(options.target);
  return language ? std::string(language->code) : options.target;
}

// Where translations wait for the caller's thread.
class FinishedFiles {
 public:
  struct Finished {
    size_t index;
    FileTranslation made;
  };

  void Add(Finished file) {
    const MutexLock lock(mutex_);
    files_.push_back(std::move(file));
    changed_.NotifyAll();
  }

  std::optional<Finished> Take(std::chrono::milliseconds patience) {
    const MutexLock lock(mutex_);
    if (files_.empty() && patience.count() > 0) changed_.WaitUntil(mutex_, Clock::now() + patience);
    if (files_.empty()) return std::nullopt;
    Finished file = std::move(files_.front());
    files_.pop_front();
    return file;
  }

 private:
  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<Finished> files_ XIYI_GUARDED_BY(mutex_);
};

class FolderRun {
 public:
  FolderRun(TranslationService& translator, const FolderPair& folders, TranslationOptions prepared,
            const FolderOptions& folder)
      : translator_(translator),
        folders_(folders),
        folder_(folder),
        context_(ContextOf(prepared, {})),
        options_(std::move(prepared)),
        output_(folders, TargetCode(options_)),
        listing_(ListFolder(folders, folder.exclude)),
        entries_(listing_.files.size()) {
    options_.cancelled = stopped_;
  }

  // Files under way write to the memory, so they must end before another run may begin.
  ~FolderRun() {
    *stopped_ = true;
    while (under_way_ > 0) under_way_ -= finished_->Take(kPatience) ? 1 : 0;
  }

  std::vector<FolderEntry> Run(FolderRemarks& remarks) {
    OpenMemory();
    ReadSite();
    for (const std::string& path : listing_.folders) output_.CreateFolder(path);
    std::deque<size_t> translations;
    std::deque<size_t> copies;
    for (size_t i = 0; i < entries_.size(); ++i) {
      (listing_.files[i].translated ? translations : copies).push_back(i);
    }
    // Copies are made while the model works.
    while (done_ < entries_.size()) {
      context_.Check();
      if (!translations.empty() && HasRoomFor(listing_.files[translations.front()])) {
        Start(translations.front());
        translations.pop_front();
      } else if (auto file = finished_->Take(copies.empty() ? kPatience : 0 * kPatience)) {
        Receive(file->index, std::move(file->made));
      } else if (!copies.empty()) {
        Copy(copies.front(), remarks);
        copies.pop_front();
      }
    }
    remarks.left_out = listing_.left_out;
    remarks.without_source = output_.Finish(listing_);
    // A file that failed, was excluded or is away may want its answers again.
    if (all_read_ && folder_.exclude.empty() && remarks.without_source.empty()) memory_.Prune();
    return std::move(entries_);
  }

 private:
  // Between looks at the caller's flag and deadline.
  static constexpr std::chrono::milliseconds kPatience{50};

  // It holds the words of every file, so only those who may read them all may read it.
  void OpenMemory() {
    const File file(folders_.output() / kFolderMemory, O_WRONLY | O_CREAT | O_NOFOLLOW);
    std::error_code ignored;
    const fs::perms own = fs::status(file.path(), ignored).permissions();
    fs::permissions(file.path(), own & (listing_.shared_permissions | fs::perms::owner_all),
                    ignored);
    memory_ = translator_.OpenMemory(file.path());
  }

  std::string Read(const ListedFile& file) const {
    if (file.size > kMaxFileBytes) {
      Fail(ErrorCode::kLimitExceeded, "{} has more than the {} bytes that a file may have",
           file.source, kMaxFileBytes);
    }
    return ReadFile(folders_.input() / file.source, kMaxFileBytes);
  }

  void ReadSite() {
    const auto add = [this](const ListedFile& file) {
      context_.Check();
      try {
        site_->Add(file.source, Read(file));
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is told when its turn comes.
      }
    };
    std::ranges::for_each(listing_.configuration_above, add);
    for (const ListedFile& file : listing_.files) {
      if (file.may_link) add(file);
    }
  }

  bool HasRoomFor(const ListedFile& file) const {
    return under_way_ == 0 ||
           (under_way_ < kMostFilesAtOnce && bytes_under_way_ + file.size <= kMostBytesAtOnce);
  }

  void Start(size_t index) {
    const ListedFile& file = listing_.files[index];
    std::string bytes;
    try {
      bytes = Read(file);
    } catch (const Error& error) {
      all_read_ = false;
      entries_[index].error = error;
      return End(index);
    }
    // A folder may mix UTF-8 with the encoding that is named. UTF-16 can pass for UTF-8 with NULs.
    FileOptions options = folder_.file;
    if (!options.encoding.empty() && bytes.find('\0') == bytes.npos &&
        rows::MeasureDamage(bytes) == rows::Damage::kNone) {
      options.encoding = "UTF-8";
    }
    FileCall call{file.source, Texts(std::move(bytes)), options_, std::move(options)};
    call.memory = memory_;
    call.site = site_;
    translator_.Submit(std::move(call), [finished = finished_, index](FileTranslation made) {
      finished->Add({index, std::move(made)});
    });
    ++under_way_;
    bytes_under_way_ += file.size;
  }

  void Receive(size_t index, FileTranslation made) {
    const ListedFile& file = listing_.files[index];
    --under_way_;
    bytes_under_way_ -= file.size;
    if (made.error && EndsRun(*made.error)) throw Error(*made.error);
    const std::string bytes = std::move(made.bytes);
    FolderEntry& entry = entries_[index];
    static_cast<FileReport&>(entry) = std::move(made);
    if (HasText(entry)) {
      Place(index, {folders_.input() / file.source, bytes, !entry.error});
    } else if (IsForAnotherLanguage(file, entry)) {
      entry.warnings = {std::exchange(entry.error, std::nullopt)->what()};
      Place(index, {folders_.input() / file.source});
    } else {
      all_read_ = false;
    }
    End(index);
  }

  // A project keeps each language's catalogue beside the others. They are sound, and are refused
  // only once the target is known.
  bool IsForAnotherLanguage(const ListedFile& file, const FileReport& refused) const try {
    const bool names_language = refused.format == "po" || refused.format == "xliff";
    if (!names_language || refused.error->code() != ErrorCode::kInvalidArgument) return false;
    CheckFile({}, file.source, Read(file), folder_.file);
    return file.source == file.path;
  } catch (const Error&) {
    return false;
  }

  // An upstream also refuses single passages, so it counts as dead only if it refuses a greeting.
  bool EndsRun(const Error& error) {
    // The memory is all that a translation writes.
    if (EndsCall(error) || error.code() == ErrorCode::kIo) return true;
    if (error.code() != ErrorCode::kNetwork) return false;
    ChatRequest greeting{.messages = {{ChatMessage::Role::kUser, "Hello."}}, .max_tokens = 1};
    greeting.context = context_;
    greeting.context.priority = std::numeric_limits<int>::min();
    auto [done, reply] = Promise<ChatReply>();
    translator_.Chat(std::move(greeting), std::move(done));
    return reply.get().error.has_value();
  }

  void Copy(size_t index, FolderRemarks& remarks) {
    const ListedFile& file = listing_.files[index];
    if (file.error) {
      all_read_ = false;
      entries_[index].error = file.error;
    } else {
      Place(index, {folders_.input() / file.source});
      // Nobody expects the translation of an image or an archive.
      const std::optional<std::string_view> kind = UnreadKindOf(file.source);
      if (kind && kind != UnreadKindOf("a.png") && kind != UnreadKindOf("a.zip")) {
        ++remarks.copied_kinds[fs::path(file.source).extension()];
      }
    }
    End(index);
  }

  void Place(size_t index, const OutputFolder::Content& content) {
    FolderEntry& entry = entries_[index];
    try {
      const EntryOutcome outcome = output_.Place(listing_.files[index].path, content);
      const bool copied = outcome == EntryOutcome::kTranslated && entry.passages == 0;
      entry.outcome = copied ? EntryOutcome::kCopied : outcome;
    } catch (const Error& error) {
      entry.error = error;
    }
  }

  void End(size_t index) {
    entries_[index].path = listing_.files[index].path;
    ++done_;
    if (folder_.on_file) folder_.on_file(entries_[index], done_, entries_.size());
  }

  TranslationService& translator_;
  const FolderPair& folders_;
  const FolderOptions& folder_;
  const CallContext context_;  // The caller's.
  TranslationOptions options_;
  OutputFolder output_;
  const FolderListing listing_;
  std::vector<FolderEntry> entries_;  // One for each listed file.
  TranslationMemory memory_;
  const std::shared_ptr<markup::Site> site_ = std::make_shared<markup::Site>();
  const std::shared_ptr<FinishedFiles> finished_ = std::make_shared<FinishedFiles>();
  const std::shared_ptr<std::atomic<bool>> stopped_ = std::make_shared<std::atomic<bool>>(false);
  size_t under_way_ = 0;
  uint64_t bytes_under_way_ = 0;
  size_t done_ = 0;
  bool all_read_ = true;
};

}  // namespace

void CheckFolders(const std::string& input, const std::string& output,
                  const TranslationOptions& options, const FolderOptions& folder) {
  if (!folder.file.format.empty()) {
    Invalid("a folder takes no format (--markup), since each file's name tells its own");
  }
  CheckFile({}, input, "", {.format = "text", .encoding = folder.file.encoding});
  OutputFolder::Check(FolderPair(input, output).output(), TargetCode(options));
}

std::vector<FolderEntry> TranslateFolder(TranslationService& translator, const std::string& input,
                                         const std::string& output,
                                         const TranslationOptions& options,
                                         const FolderOptions& folder, FolderRemarks* remarks) {
  TranslationOptions prepared = translator.Prepare(options);
  CheckFolders(input, output, prepared, folder);
  const FolderPair folders(input, output);
  FolderRemarks unheard;
  return FolderRun(translator, folders, std::move(prepared), folder)
      .Run(remarks != nullptr ? *remarks : unheard);
}

}  // namespace xiyi::service
