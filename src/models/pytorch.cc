#include <fcntl.h>
#include <zip.h>

#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "models/checkpoint.h"
#include "models/pickle.h"

namespace xiyi::models {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;

constexpr size_t kMaxAxes = 8;

// What a persistent id says: ("storage", class, key, device, element count).
struct Storage {
  std::string_view type;
  std::string_view key;
};

Storage StorageOf(const Pickle& pickle, const Value& tensor) {
  const Value& reference = pickle.Expect(tensor.items[0], Kind::kStorage);
  const Value& id = pickle.Expect(reference.items[0], Kind::kSequence, 3);
  return {pickle.Expect(id.items[1], Kind::kGlobal).text,
          pickle.Expect(id.items[2], Kind::kString).text};
}

ElementType TypeOf(std::string_view storage) {
  if (storage == "FloatStorage") return ElementType::kFloat32;
  if (storage == "HalfStorage") return ElementType::kFloat16;
  return storage == "BFloat16Storage" ? ElementType::kBFloat16 : ElementType::kOther;
}

size_t ElementSize(std::string_view storage) {
  if (storage == "LongStorage" || storage == "DoubleStorage") return 8;
  if (storage == "FloatStorage" || storage == "IntStorage") return 4;
  return storage == "ShortStorage" || TypeOf(storage) != ElementType::kOther ? 2 : 1;
}

Shape ShapeOf(const Pickle& pickle, const Value* tuple) {
  Shape shape;
  for (const Value* size : pickle.Expect(tuple, Kind::kSequence).items) {
    shape.push_back(pickle.Expect(size, Kind::kInteger).integer);
    if (shape.size() > kMaxAxes) break;
  }
  return shape;
}

// Reads the state dict's tensors; `locate` gives Tensor::storage for a Storage.
template <typename Locate>
Checkpoint ReadStateDict(const Pickle& pickle, std::string file, const Locate& locate) {
  // Far beyond any real name, and it keeps a file that repeats one from costing much.
  constexpr size_t kLongestName = 1000;
  Checkpoint checkpoint{std::move(file)};
  const std::vector<Value*>& items = pickle.Expect(pickle.root(), Kind::kDict).items;
  for (size_t i = 0; i < items.size(); i += 2) {
    const std::string_view name = pickle.Expect(items[i], Kind::kString).text;
    // (storage, offset, shape, strides, …)
    const Value& value = pickle.Expect(items[i + 1], Kind::kTensor, 4);
    const Storage storage = StorageOf(pickle, value);
    Tensor tensor{.type = TypeOf(storage.type),
                  .shape = ShapeOf(pickle, value.items[2]),
                  .strides = ShapeOf(pickle, value.items[3]),
                  .offset = static_cast<uint64_t>(value.items[1]->integer),
                  .storage = locate(storage)};
    if (tensor.strides.size() != tensor.shape.size() || name.size() > kLongestName) {
      Fail(ErrorCode::kModel, "{} is damaged: a tensor's description is invalid", checkpoint.file);
    }
    checkpoint.tensors[std::string(name)] = std::move(tensor);
  }
  return checkpoint;
}

// Entries are FOLDER/data.pkl and FOLDER/data/KEY.
class Archive {
 public:
  Archive(std::string_view bytes, std::string file) : file_(std::move(file)), size_(bytes.size()) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!zip_) zip_source_free(source);
    const char* first = zip_ ? zip_get_name(zip_.get(), 0, 0) : nullptr;
    if (first == nullptr) Fail(ErrorCode::kModel, "{} is truncated or damaged", file_);
    folder_ = std::string(first, std::strcspn(first, "/")) + "/";
  }

  std::string_view Read(const std::string& name, std::string& buffer) const {
    const std::string path = folder_ + name;
    zip_stat_t entry;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
        zip_fopen(zip_.get(), path.c_str(), 0), &zip_fclose);
    // PyTorch does not compress, so no entry is larger than the file.
    if (stream && zip_stat(zip_.get(), path.c_str(), 0, &entry) == 0 && entry.size <= size_) {
      buffer.resize(entry.size);
      // The checksum is compared on reading past the end.
      char beyond = 0;
      if (zip_fread(stream.get(), buffer.data(), buffer.size()) == std::ssize(buffer) &&
          zip_fread(stream.get(), &beyond, 1) == 0) {
        return buffer;
      }
    }
    Fail(ErrorCode::kModel, "{} is damaged: its entry {} cannot be read", file_, name);
  }

 private:
  std::string file_;
  size_t size_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, &zip_discard};
  std::string folder_;
};

Checkpoint ReadZipContainer(std::string_view bytes, const std::string& file) {
  const auto archive = std::make_shared<const Archive>(bytes, file);
  const auto pickled = std::make_shared<std::string>();
  std::string_view program = archive->Read("data.pkl", *pickled);
  return ReadStateDict(Pickle(program, file), file, [&](const Storage& storage) {
    return [archive, pickled, key = storage.key](uint64_t begin, uint64_t size,
                                                 const ChunkSink& sink) {
      std::string buffer;
      return PassPart(archive->Read("data/" + std::string(key), buffer), begin, size, sink);
    };
  });
}

// Pickles of a magic number, a version, system facts, the state dict and its storages' keys; then
// each storage as an element count and the elements.
Checkpoint ReadOldContainer(std::string_view bytes, const std::string& file) {
  for (int preamble = 0; preamble < 3; ++preamble) const Pickle skipped(bytes, file);
  const Pickle state(bytes, file);
  const Pickle keys(bytes, file);

  struct StorageData {
    size_t element_size = 1;
    std::string_view bytes;
  };
  const auto storages = std::make_shared<std::map<std::string_view, StorageData>>();
  Checkpoint checkpoint = ReadStateDict(state, file, [&](const Storage& storage) {
    StorageData& data = (*storages)[storage.key];
    data.element_size = ElementSize(storage.type);
    return [storages, &data](uint64_t begin, uint64_t size, const ChunkSink& sink) {
      return PassPart(data.bytes, begin, size, sink);
    };
  });
  for (const Value* key : keys.Expect(keys.root(), Kind::kSequence).items) {
    StorageData& data = (*storages)[key->text];
    uint64_t count = 0;
    const size_t header = bytes.copy(reinterpret_cast<char*>(&count), sizeof count);
    bytes.remove_prefix(header);
    if (header < sizeof count || count > bytes.size() / data.element_size) {
      Fail(ErrorCode::kModel, "{} is truncated", file);
    }
    data.bytes = bytes.substr(0, count * data.element_size);
    bytes.remove_prefix(data.bytes.size());
  }
  return checkpoint;
}

}  // namespace

Checkpoint ReadPyTorch(std::string_view bytes, const std::string& file) {
  return bytes.starts_with("PK") ? ReadZipContainer(bytes, file) : ReadOldContainer(bytes, file);
}

Checkpoint OpenPyTorch(const fs::path& path) {
  const File file(path, O_RDONLY);
  const auto bytes = std::make_shared<std::string>(file.Size(), '\0');
  file.ReadAt(0, *bytes);
  Checkpoint checkpoint = ReadPyTorch(*bytes, path);
  checkpoint.content = bytes;
  return checkpoint;
}

}  // namespace xiyi::models
