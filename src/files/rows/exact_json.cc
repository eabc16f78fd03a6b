#include "files/rows/exact_json.h"

#include <utility>
#include <vector>

#include "files/rows/names.h"

namespace xiyi::rows {
namespace {

class Builder final : public OrderedJson::json_sax_t {
 public:
  OrderedJson Take() { return std::move(open_.front().values.front()); }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(number_integer_t value) override { return Add(value); }
  bool number_unsigned(number_unsigned_t value) override { return Add(value); }
  bool string(string_t& value) override { return Add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(); }
  bool start_array(size_t /*size*/) override { return Open(); }
  bool end_array() override { return Add(Close().values); }

  bool number_float(number_float_t value, const string_t& written) override {
    if (ToJsonLine(value) == written) return Add(value);
    return Add(OrderedJson::binary({written.begin(), written.end()}));
  }

  bool key(string_t& name) override {
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_object() override {
    auto [keys, values] = Close();
    MakeUnique(keys);
    OrderedJson object = ObjectWithRoom(keys.size());
    for (size_t index = 0; index < keys.size(); ++index) {
      AddNewField(object, keys[index], std::move(values[index]));
    }
    return Add(std::move(object));
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const OrderedJson::exception& /*error*/) override {
    return false;
  }

 private:
  struct Container {
    std::vector<std::string> keys;
    OrderedJson::array_t values;
  };

  bool Add(OrderedJson value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  bool Open() {
    open_.emplace_back();
    return open_.size() - 1 <= kMaxJsonDepth;
  }

  Container Close() {
    Container closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  std::vector<Container> open_{1};  // The first receives the whole value.
};

}  // namespace

OrderedJson ParseExactJson(std::string_view json, std::string_view what) {
  Builder builder;
  if (json.find('\0') == std::string_view::npos && OrderedJson::sax_parse(json, &builder)) {
    return builder.Take();
  }
  // ParseJson rejects the same input, and throws an error that gives the reason.
  return ParseJson<OrderedJson>(json, what, ErrorCode::kInvalidArgument);
}

void AddNewField(OrderedJson& object, const std::string& key, OrderedJson value) {
  object.get_ref<OrderedJson::object_t&>().emplace_back(key, std::move(value));
}

OrderedJson ObjectWithRoom(size_t size) {
  OrderedJson object = OrderedJson::object();
  object.get_ref<OrderedJson::object_t&>().reserve(size);
  return object;
}

}  // namespace xiyi::rows
