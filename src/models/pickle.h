#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace xiyi::models {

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

}  // namespace xiyi::models
