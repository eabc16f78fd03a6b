#include "models/pickle.h"

#include "base/error.h"

namespace xiyi::models {
namespace {

// A state dict takes about 30 values a tensor.
constexpr size_t kMaxValues = 1'000'000;

}  // namespace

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

}  // namespace xiyi::models
