// xiyi._core, which _core.pyi describes. What feels like Python is written in Python.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "api/options_json.h"
#include "base/json.h"
#include "call.h"
#include "translation/glossary_file.h"

namespace xiyi::python {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// A message may quote a file's name or a server's answer, which need not be UTF-8.
nb::object Decoded(std::string_view text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

nb::object ExceptionOf(const Error& error) {
  return nb::module_::import_("xiyi.errors")
      .attr("_BY_CODE")[static_cast<int>(error.code())](Decoded(error.what()));
}

// Passes an engine's reports to Python. What that raises, as on Ctrl-C, stops the loading.
template <typename Engine, typename Settings>
std::shared_ptr<Engine> Load(Settings settings, nb::handle on_progress, nb::handle on_warning) {
  std::exception_ptr raised;
  const auto tell = [&raised](nb::handle listener, std::string_view text, auto... numbers) {
    const nb::gil_scoped_acquire held;
    try {
      if (!raised) listener(Decoded(text), numbers...);
    } catch (const nb::python_error&) {
      raised = std::current_exception();
    }
    if (raised) throw Error(ErrorCode::kCancelled, "loading was interrupted");
  };
  settings.on_progress = [&](std::string_view step, uint64_t done, uint64_t total) {
    tell(on_progress, step, done, total);
  };
  settings.on_warning = [&](std::string_view message) { tell(on_warning, message); };
  std::shared_ptr<Engine> engine;
  try {
    const nb::gil_scoped_release released;
    engine = MakeEngine<Engine>(settings);
  } catch (const Error&) {
    if (!raised) throw;
  }
  if (raised) std::rethrow_exception(raised);
  return engine;
}

nb::list TakeLetters(Mailbox& mailbox) {
  nb::list letters;
  for (const auto& [ticket, content] : mailbox.Take()) {
    const auto* error = std::get_if<Error>(&content);
    const auto* json = std::get_if<std::string>(&content);
    letters.append(nb::make_tuple(ticket, error != nullptr  ? ExceptionOf(*error)
                                          : json != nullptr ? nb::cast(*json)
                                                            : nb::cast(std::get<0>(content))));
  }
  return letters;
}

void BindTasks(nb::module_& module) {
  nb::class_<Task>(module, "Task")
      .def_static("from_description", &Task::FromDescription, WithoutGil())
      .def_static("from_class_list", &Task::FromClassList)
      .def_static("from_schema",
                  [](std::string_view json, bool classify, bool multi) {
                    return Task::FromSchema(
                        json, classify ? TaskKind::kClassify : TaskKind::kExtract, multi);
                  })
      .def_static("from_plain_classes",
                  [](const std::vector<std::string>& names, bool multi) {
                    std::vector<Label> labels;
                    labels.reserve(names.size());
                    for (const std::string& name : names) labels.push_back({name});
                    return Task::FromLabels(std::move(labels), TaskKind::kClassify, multi);
                  })
      .def("classifies", [](const Task& task) { return task.kind() == TaskKind::kClassify; })
      .def("to_json", &Task::ToJson);

  nb::class_<Glossary>(module, "Glossary")
      .def_static("from_file", &Glossary::FromFile, WithoutGil())
      .def_static("from_json",
                  [](std::string_view json, std::string_view source, std::string_view target) {
                    return Glossary(translation::TermsFromJson(
                        ParseJson(json, "glossary", ErrorCode::kInvalidArgument), source, target));
                  });
}

void BindCalls(nb::module_& module) {
  // Held by value: a worker may be the last to let go, and must not need the GIL for that.
  struct Shared {
    std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  };
  nb::class_<Shared>(module, "Mailbox")
      .def(nb::init<>())
      .def("fileno", [](const Shared& self) { return self.mailbox->descriptor(); })
      .def("take", [](const Shared& self) { return TakeLetters(*self.mailbox); });

  nb::class_<Call>(module, "Call")
      .def("submit",
           [](const Call& call, const Shared& to, uint64_t ticket, const nb::bytes& bytes) {
             // For a short text, getting the GIL back would take longer than submitting it.
             constexpr size_t kLongText = 16 << 10;
             std::string text(bytes.c_str(), bytes.size());
             std::optional<nb::gil_scoped_release> released;
             if (text.size() > kLongText) released.emplace();
             return call.Submit(to.mailbox, ticket, std::move(text));
           })
      .def("cancel", &Call::Cancel);
}

void BindEngines(nb::module_& module) {
  nb::class_<SemanticAnalyzer>(module, "Analyzer")
      .def_static("load",
                  [](const std::string& file, std::string_view json, nb::handle on_progress,
                     nb::handle on_warning) {
                    Config config = file.empty() ? Config() : Config::FromFile(file);
                    config.Apply(json);
                    return Load<SemanticAnalyzer>(std::move(config), on_progress, on_warning);
                  })
      .def("call",
           [](std::shared_ptr<SemanticAnalyzer> self, const Task& task, std::string_view options) {
             return Call(std::move(self), task, api::OptionsFromJson(options));
           });

  nb::class_<Translator>(module, "Translator")
      .def_static("load",
                  [](std::string_view json, nb::handle on_progress, nb::handle on_warning) {
                    TranslatorConfig config;
                    config.Apply(json);
                    return Load<Translator>(std::move(config), on_progress, on_warning);
                  })
      .def("call",
           [](std::shared_ptr<Translator> self, const Glossary& glossary, std::string_view json) {
             TranslationOptions options = api::TranslationOptionsFromJson(json);
             options.glossary = glossary;
             return Call(std::move(self), std::move(options));
           })
      .def("languages", [](const Translator& self) {
        std::vector<std::tuple<std::string, std::string, std::string>> languages;
        for (const auto& [code, english, chinese] : self.Languages()) {
          languages.emplace_back(code, english, chinese);
        }
        return languages;
      });
}

}  // namespace
}  // namespace xiyi::python

NB_MODULE(_core, module) {
  using namespace xiyi::python;
  // An analyzer is usually a global, and may well outlive the interpreter's last collection.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const xiyi::Error& error) {
      const nb::object exception = ExceptionOf(error);
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    }
  });
  module.attr("version") = XIYI_VERSION;
  BindTasks(module);
  BindCalls(module);
  BindEngines(module);
}
