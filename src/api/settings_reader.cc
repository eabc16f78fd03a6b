#include "api/settings_reader.h"

#include <algorithm>
#include <climits>

#include "base/error.h"

namespace xiyi::api {

void SettingsReader::Parse(std::string_view json, std::string_view name, Fields fields) const {
  ReadObject(ParseJson(json, origin_, ErrorCode::kInvalidArgument), name, fields);
}

void SettingsReader::ReadObject(const Json& object, std::string_view name, Fields fields) const {
  Check(object.is_object(), name, "a JSON object");
  for (const auto& item : object.items()) {
    const auto* field = std::ranges::find(fields, item.key(), &Fields::value_type::first);
    if (field == fields.end()) {
      std::string known;
      for (const auto& [key, unused] : fields) known += Formatted(" {}", key);
      Fail(ErrorCode::kInvalidArgument, "{}: {} has an unknown key \"{}\"; the keys are:{}",
           origin_, name, item.key(), known);
    }
    std::visit([&](auto* target) { Read(item.value(), item.key(), *target); }, field->second);
  }
}

void SettingsReader::Check(bool valid, std::string_view name, std::string_view needed) const {
  if (!valid) Fail(ErrorCode::kInvalidArgument, "{}: {} must be {}", origin_, name, needed);
}

void SettingsReader::Read(const Json& value, std::string_view name, std::string& target) const {
  Check(value.is_string(), name, "a string");
  target = value;
}

void SettingsReader::Read(const Json& value, std::string_view name, size_t& target) const {
  Check(value.is_number_unsigned(), name,
        "a whole number from 0, without quotes or a decimal point");
  target = value;
}

void SettingsReader::Read(const Json& value, std::string_view name, int& target) const {
  Check(value.is_number_integer() && std::abs(value.get<double>()) <= INT_MAX, name,
        "a whole number of 32 bits");
  target = value;
}

void SettingsReader::Read(const Json& value, std::string_view name, bool& target) const {
  Check(value.is_boolean(), name, "true or false");
  target = value;
}

void SettingsReader::Read(const Json& value, std::string_view name,
                          std::optional<float>& target) const {
  Check(value.is_number(), name, "a number");
  target = value.get<float>();
}

void SettingsReader::Read(const Json& value, std::string_view /*name*/, Json& target) const {
  target = value;
}

void SettingsReader::Read(const Json& value, std::string_view name, Precision& target) const {
  Check(value == "int8" || value == "fp32", name, R"("int8" or "fp32")");
  target = value == "int8" ? Precision::kInt8 : Precision::kFp32;
}

void SettingsReader::Read(const Json& value, std::string_view name, Goal& target) const {
  Check(value == "latency" || value == "throughput", name, R"("latency" or "throughput")");
  target = value == "latency" ? Goal::kLatency : Goal::kThroughput;
}

void SettingsReader::Read(const Json& value, std::string_view name, Markup& target) const {
  Check(value == "text" || value == "html" || value == "xml" || value == "markdown", name,
        R"("text", "html", "xml" or "markdown")");
  target = value == "text"   ? Markup::kText
           : value == "html" ? Markup::kHtml
           : value == "xml"  ? Markup::kXml
                             : Markup::kMarkdown;
}

void SettingsReader::Read(const Json& value, std::string_view name, Limits& target) const {
  ReadObject(value, name,
             {{"max_text_bytes", &target.max_text_bytes},
              {"max_labels", &target.max_labels},
              {"max_depth", &target.max_depth},
              {"max_fan_out", &target.max_fan_out},
              {"max_spans", &target.max_spans}});
}

void SettingsReader::Read(const Json& value, std::string_view name, Batching& target) const {
  ReadObject(value, name,
             {{"max_batch_size", &target.max_batch_size},
              {"preferred_batch_sizes", &target.preferred_batch_sizes},
              {"queue_delay_microseconds", &target.queue_delay_microseconds}});
}

void SettingsReader::Read(const Json& value, std::string_view name,
                          std::vector<size_t>& target) const {
  Check(value.is_array(), name, "an array");
  target.clear();
  for (const Json& item : value) Read(item, name, target.emplace_back());
}

}  // namespace xiyi::api
