#include <fcntl.h>
#include <zip.h>

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "models/checkpoint.h"

namespace xiyi::models {
namespace {

// A Python pickle, read as plain data. A call is only recorded, and only the few that a state
// dict needs may be named at all.
class Pickle {
 public:
  enum class Kind {
    kOther,     // None, a boolean or a float.
    kInteger,   // `integer`.
    kString,    // `text`.
    kSequence,  // A tuple or list: `items`.
    kDict,      // `items` are keys and values in turn.
    kGlobal,    // `text` is its name, without the module.
    kStorage,   // Its one item is the persistent id.
    kTensor,    // `items` are the arguments of _rebuild_tensor_v2.
  };

  struct Value {
    Kind kind = Kind::kOther;
    int64_t integer = 0;
    std::string_view text{};
    std::vector<Value*> items{};
  };

  // Reads one pickle from the front of `bytes`, which it borrows, and removes it from them.
  Pickle(std::string_view& bytes, std::string file);

  const Value* root() const { return stack_.back(); }

  // `value`, which must be of this kind and have at least that many items.
  const Value& Expect(const Value* value, Kind kind, size_t items = 0) const;

 private:
  [[noreturn]] void FailDamaged() const;
  std::string_view Take(size_t size);
  std::string_view TakeLine();
  template <typename Integer>
  Integer Take();

  void Execute(char opcode);
  void Push(Value value);
  void PushGlobal(std::string_view module, std::string_view name);
  void Remember(size_t index);
  void Recall(size_t index);
  void Reduce();
  // Removes the top `count` values, or those above the last mark.
  std::vector<Value*> Pop(size_t count);
  std::vector<Value*> PopMarked();
  void Extend(Kind kind, const std::vector<Value*>& items);

  std::string_view rest_;
  std::string file_;
  std::deque<Value> values_;  // Flat, so that deep nesting costs no recursion.
  std::vector<Value*> stack_;
  std::vector<size_t> marks_;
  std::vector<Value*> memo_;
};

// A state dict takes about 30 values a tensor.
constexpr size_t kMaxValues = 1'000'000;

Pickle::Pickle(std::string_view& bytes, std::string file) : rest_(bytes), file_(std::move(file)) {
  for (char opcode = Take<char>(); opcode != '.'; opcode = Take<char>()) Execute(opcode);
  if (stack_.size() != 1) FailDamaged();
  bytes = rest_;
}

void Pickle::FailDamaged() const {
  Fail(ErrorCode::kModel,
       "{} is truncated, damaged or not a PyTorch state dict (a flat dictionary of tensors)",
       file_);
}

const Pickle::Value& Pickle::Expect(const Value* value, Kind kind, size_t items) const {
  if (value->kind != kind || value->items.size() < items) FailDamaged();
  return *value;
}

std::string_view Pickle::Take(size_t size) {
  if (size > rest_.size()) FailDamaged();
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

template <typename Integer>
Integer Pickle::Take() {
  Integer integer{};
  Take(sizeof integer).copy(reinterpret_cast<char*>(&integer), sizeof integer);
  return integer;
}

std::string_view Pickle::TakeLine() {
  const std::string_view line = Take(rest_.find('\n'));
  Take(1);
  return line;
}

void Pickle::Push(Value value) {
  if (values_.size() == kMaxValues) FailDamaged();
  stack_.push_back(&values_.emplace_back(std::move(value)));
}

std::vector<Pickle::Value*> Pickle::Pop(size_t count) {
  if (count > stack_.size()) FailDamaged();
  std::vector<Value*> top(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
  stack_.resize(stack_.size() - count);
  return top;
}

std::vector<Pickle::Value*> Pickle::PopMarked() {
  if (marks_.empty()) FailDamaged();
  const size_t count = stack_.size() - marks_.back();
  marks_.pop_back();
  return Pop(count);
}

void Pickle::Extend(Kind kind, const std::vector<Value*>& items) {
  if (stack_.empty() || (kind == Kind::kDict && items.size() % 2 != 0)) FailDamaged();
  Expect(stack_.back(), kind);
  stack_.back()->items.insert(stack_.back()->items.end(), items.begin(), items.end());
}

void Pickle::Remember(size_t index) {
  if (stack_.empty() || index >= kMaxValues) FailDamaged();
  if (index >= memo_.size()) memo_.resize(index + 1);
  memo_[index] = stack_.back();
}

void Pickle::Recall(size_t index) {
  if (index >= memo_.size() || memo_[index] == nullptr) FailDamaged();
  stack_.push_back(memo_[index]);
}

void Pickle::PushGlobal(std::string_view module, std::string_view name) {
  const bool allowed =
      (module == "collections" && name == "OrderedDict") ||
      (module == "torch" && name.ends_with("Storage")) ||
      (module == "torch._utils" && (name == "_rebuild_tensor_v2" || name == "_rebuild_parameter"));
  if (!allowed) {
    Fail(ErrorCode::kModel, "{} refers to {}.{}; only a plain state dict of tensors is read", file_,
         module.substr(0, 80), name.substr(0, 80));
  }
  Push({.kind = Kind::kGlobal, .text = name});
}

void Pickle::Reduce() {
  // More arguments than any of the calls takes would only be copied for nothing.
  constexpr size_t kMostArguments = 8;
  const std::vector<Value*> call = Pop(2);
  const std::string_view function = Expect(call[0], Kind::kGlobal).text;
  const std::vector<Value*>& arguments = Expect(call[1], Kind::kSequence).items;
  if (function == "OrderedDict" && arguments.empty()) {
    Push({.kind = Kind::kDict});
  } else if (function == "_rebuild_tensor_v2" && arguments.size() <= kMostArguments) {
    Push({.kind = Kind::kTensor, .items = arguments});
  } else if (function == "_rebuild_parameter" && !arguments.empty()) {
    stack_.push_back(arguments.front());
  } else {
    FailDamaged();
  }
}

// Protocols 2 to 5, as far as torch.save uses them. Opcodes have the names of Python's pickletools.
void Pickle::Execute(char opcode) {
  const auto integer = [&](int64_t value) { Push({.kind = Kind::kInteger, .integer = value}); };
  const auto string = [&](size_t size) { Push({.kind = Kind::kString, .text = Take(size)}); };
  const auto sequence = [&](std::vector<Value*> items) {
    Push({.kind = Kind::kSequence, .items = std::move(items)});
  };
  switch (opcode) {
    case '\x80':  // PROTO
      Take(1);
      break;
    case '\x95':  // FRAME
      Take(8);
      break;
    case '(':  // MARK
      marks_.push_back(stack_.size());
      break;
    case 'G':  // BINFLOAT
      Take(8);
      [[fallthrough]];
    case 'N':     // NONE
    case '\x88':  // NEWTRUE
    case '\x89':  // NEWFALSE
      return Push({});
    case 'K':  // BININT1
      return integer(Take<uint8_t>());
    case 'M':  // BININT2
      return integer(Take<uint16_t>());
    case 'J':  // BININT
      return integer(Take<int32_t>());
    case '\x8a': {  // LONG1. Its low bits are enough: it is the old container's magic number.
      const std::string_view digits = Take(Take<uint8_t>());
      int64_t low = 0;
      digits.copy(reinterpret_cast<char*>(&low), sizeof low);
      return integer(low);
    }
    case 'U':     // SHORT_BINSTRING
    case '\x8c':  // SHORT_BINUNICODE
      return string(Take<uint8_t>());
    case 'X':  // BINUNICODE
      return string(Take<uint32_t>());
    case ')':  // EMPTY_TUPLE
    case ']':  // EMPTY_LIST
      return sequence({});
    case '\x85':  // TUPLE1
    case '\x86':  // TUPLE2
    case '\x87':  // TUPLE3
      return sequence(Pop(opcode - '\x84'));
    case 't':  // TUPLE
      return sequence(PopMarked());
    case 'a':  // APPEND
      return Extend(Kind::kSequence, Pop(1));
    case 'e':  // APPENDS
      return Extend(Kind::kSequence, PopMarked());
    case '}':  // EMPTY_DICT
      return Push({.kind = Kind::kDict});
    case 's':  // SETITEM
      return Extend(Kind::kDict, Pop(2));
    case 'u':  // SETITEMS
      return Extend(Kind::kDict, PopMarked());
    case 'q':  // BINPUT
      return Remember(Take<uint8_t>());
    case 'r':  // LONG_BINPUT
      return Remember(Take<uint32_t>());
    case '\x94':  // MEMOIZE
      return Remember(memo_.size());
    case 'h':  // BINGET
      return Recall(Take<uint8_t>());
    case 'j':  // LONG_BINGET
      return Recall(Take<uint32_t>());
    case 'c': {  // GLOBAL
      const std::string_view module = TakeLine();
      return PushGlobal(module, TakeLine());
    }
    case '\x93': {  // STACK_GLOBAL
      const std::vector<Value*> names = Pop(2);
      return PushGlobal(names[0]->text, names[1]->text);
    }
    case 'R':  // REDUCE
      return Reduce();
    case 'b':  // BUILD. It sets a state dict's _metadata, which is of no use here.
      Pop(1);
      break;
    case 'Q':  // BINPERSID
      return Push({.kind = Kind::kStorage, .items = Pop(1)});
    default:
      FailDamaged();
  }
}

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
