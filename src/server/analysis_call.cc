#include "server/analysis_call.h"

#include <algorithm>

#include "base/json.h"
#include "base/json_string.h"
#include "server/call_fields.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;
using Form = TaskSource::Form;
using json::Expect;
using json::Value;
using kserve::Refuse;

constexpr size_t kMaxNames = 100;

// False if the member is none of a task's.
bool ReadTaskMember(std::string_view key, Value value, TaskSource& source) {
  if (key == "task") {
    source.Choose(Form::kDescription, std::string(json::String(value, key)));
  } else if (key == "schema" || key == "labels") {
    const bool string = IsString(value);
    if (key == "labels" && !string && value.type().value() != json::Type::array) {
      Refuse(400, "labels must be an array or a string");
    }
    const Form classes = string ? Form::kClassList : Form::kClassArray;
    source.Choose(key == "schema" ? Form::kSchema : classes,
                  std::string(string ? json::String(value, key) : value.raw_json().value()));
  } else if (key == "multi") {
    source.multi = Expect(value.get_bool(), key, "true or false");
  } else if (key == "threshold") {
    source.threshold = static_cast<float>(Expect(value.get_double(), key, "a number"));
  } else if (key == "top") {
    source.top = Whole(value, key, 1, 1'000'000);
  } else {
    return false;
  }
  return true;
}

void ReadNames(Value list, TaskSource& source) {
  source.Choose(Form::kNames);
  for (Value item : Expect(list.get_array(), "tasks", "an array of names")) {
    if (source.names.size() == kMaxNames) Refuse(413, "there are more than {} tasks", kMaxNames);
    source.names.emplace_back(json::String(item, "each of tasks"));
  }
}

void ReadCallMember(std::string_view key, Value value, AnalysisCall& call) {
  if (key == "tasks") {
    ReadNames(value, call.source);
  } else if (!ReadTextsMember(key, value, call) && !ReadTaskMember(key, value, call.source)) {
    Refuse(400,
           "unknown field \"{}\"; the fields are: text texts task schema labels tasks multi "
           "threshold top timeout_ms priority id",
           key.substr(0, 100));
  }
}

// For the log. A key that is not one of `known` misspelt may be a task's words, out of their place.
std::string UnknownKey(std::string_view key, std::initializer_list<std::string_view> known) {
  const bool misspelt = std::ranges::any_of(known, [key](std::string_view meant) {
    const auto stray = [meant](char c) { return meant.find(c) == std::string_view::npos; };
    return key.size() <= meant.size() + 1 && key.size() + 1 >= meant.size() &&
           std::ranges::count_if(key, stray) <= 1;
  });
  return misspelt ? Formatted("unknown key {}", JsonString(key)) : "an unknown key";
}

// For the line and column of a fault, without what the parser read there.
void CheckSyntax(std::string_view file) try {
  std::ignore = ParseJson(file, "it", ErrorCode::kInvalidArgument);
} catch (const Error& error) {
  const std::string_view message = error.what();
  Refuse(400, "{}", message.substr(0, message.find(':', message.find(':') + 1)));
}

TaskEntry ReadEntry(Value object) {
  TaskEntry entry;
  json::ForEachMember(Expect(object.get_object(), "it", "an object"), [&](auto key, Value value) {
    if (key == "adapter") {
      entry.adapter = json::String(value, key);
    } else if (!ReadTaskMember(key, value, entry.source)) {
      Refuse(400, "{}; the keys are: task schema labels multi threshold top adapter",
             UnknownKey(key, {"task", "schema", "labels", "multi", "threshold", "top", "adapter"}));
    }
  });
  return entry;
}

}  // namespace

void TaskSource::Choose(Form chosen, std::string chosen_text) {
  if (form != Form::kNone) Refuse(400, "give only one of task, schema, labels and tasks");
  form = chosen;
  text = std::move(chosen_text);
}

Task TaskSource::Compile(TaskKind kind) const {
  if (form == Form::kClassList) return Task::FromClassList(text, multi);
  try {
    if (form == Form::kClassArray) return Task::FromSchema(text, TaskKind::kClassify, multi);
  } catch (const Error& error) {
    Fail(error.code(), "labels: {}", error.what());
  }
  if (form == Form::kSchema) {
    return Task::FromSchema(text, multi ? TaskKind::kClassify : kind, multi);
  }
  if (form != Form::kDescription) Refuse(400, "give one of task, schema and labels");
  Task task = Task::FromDescription(text);
  return multi ? Task::FromLabels(task.labels(), task.kind(), true) : std::move(task);
}

AnalysisCall ReadAnalysisCall(std::string& body) {
  AnalysisCall call;
  json::ReadObject(body, body.size(), "the request", [&](json::Object object) {
    json::ForEachMember(object, [&](auto key, Value value) { ReadCallMember(key, value, call); });
  });
  return call;
}

std::map<std::string, TaskEntry> ReadTaskEntries(std::string file) {
  CheckSyntax(file);
  std::map<std::string, TaskEntry> entries;
  const auto read_entry = [&](std::string_view name, Value value) {
    try {
      if (!entries.emplace(name, ReadEntry(value)).second) Refuse(400, "it is there twice");
    } catch (const Error& error) {
      Refuse(400, "task \"{}\": {}", name, error.what());
    }
  };
  json::ReadObject(file, file.size(), "it", [&](json::Object object) {
    json::ForEachMember(object, [&](std::string_view key, Value tasks) {
      if (key != "tasks") {
        Refuse(400, R"({}; it must be {{"tasks":{{…}}}})", UnknownKey(key, {"tasks"}));
      }
      json::ForEachMember(Expect(tasks.get_object(), key, "an object"), read_entry);
    });
  });
  return entries;
}

}  // namespace xiyi::server
