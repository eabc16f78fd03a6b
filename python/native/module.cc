// xiyi._core, which _core.pyi describes. What feels like Python is written in Python.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "call.h"
#include "files/rows/turn_list.h"
#include "service/examples.h"
#include "service/options.h"

namespace xiyi::python {
namespace {

namespace nb = nanobind;
using service::AnalysisService;
using service::PredictionJob;
using service::PredictionService;
using service::TaskSpec;
using service::TranslationService;

// Releases the GIL for a scope. Before Python 3.14, a daemon thread that asks for it back during
// exit is unwound by force, which would abort the process. It sleeps instead, as from 3.14 on.
class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  ~GilReleased() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};
using WithoutGil = nb::call_guard<GilReleased>;

// A message may quote a file's name or a server's answer, which need not be UTF-8.
nb::object Decoded(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed.
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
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
    const GilReleased released;
    engine = MakeForThisProcess<Engine>(settings);
  } catch (const Error&) {
    if (!raised) throw;
  }
  if (raised) std::rethrow_exception(raised);
  return engine;
}

// `json` overrules the configuration in `file`, if there is one.
template <typename Engine>
std::shared_ptr<Engine> LoadEncoder(const std::string& file, std::string_view json,
                                    nb::handle on_progress, nb::handle on_warning) {
  Config config = file.empty() ? Config() : Config::FromFile(file);
  config.Apply(json);
  return Load<Engine>(std::move(config), on_progress, on_warning);
}

nb::object ToPython(const OrderedJson& json) {
  if (json.is_string()) return Decoded(json.get_ref<const std::string&>());
  if (json.is_boolean()) return nb::bool_(json.get<bool>());
  if (json.is_number_float()) return nb::float_(json.get<double>());
  if (json.is_number()) return nb::int_(json.get<int64_t>());
  if (json.is_binary()) return nb::module_::import_("decimal").attr("Decimal")(ToJsonLine(json));
  if (json.is_object()) {
    nb::dict members;
    for (const auto& member : json.items())
      members[member.key().c_str()] = ToPython(member.value());
    return members;
  }
  nb::list items;
  for (const OrderedJson& item : json) items.append(ToPython(item));
  return items;
}

nb::object ToPython(const FlatOutcome& outcome) {
  nb::object members = ToPython(outcome.others);
  members["results"] = nb::cast(outcome.results);
  return members;
}

nb::object ToPython(const Predicted& predicted) {
  nb::object value;
  if (const auto* floats = std::get_if<std::vector<float>>(&predicted.value)) {
    value = nb::bytearray(floats->data(), floats->size() * sizeof(float));
  } else if (const auto* results = std::get_if<FlatResults>(&predicted.value)) {
    value = nb::cast(*results);
  } else {
    value = nb::float_(std::get<float>(predicted.value));
  }
  return nb::make_tuple(value, predicted.tokens, predicted.tokens_cut);
}

nb::object ToPython(const Translated& translated) {
  const Translation& made = translated.translation;
  return nb::make_tuple(Decoded(made.text), made.source, made.target, ToPython(translated.notes),
                        made.error ? Decoded(made.error->what()) : nb::object(nb::none()));
}

nb::object ToPython(const TranslatedFile& file) {
  return nb::make_tuple(nb::bytes(file.bytes.data(), file.bytes.size()), ToPython(file.report));
}

nb::object ToPython(const Error& error) { return ExceptionOf(error); }

nb::list TakeAnswers(Mailbox& mailbox) {
  nb::list answers;
  for (const auto& [ticket, answer] : mailbox.Take()) {
    const nb::object value = std::visit([](const auto& held) { return ToPython(held); }, answer);
    answers.append(nb::make_tuple(ticket, value));
  }
  return answers;
}

TaskSpec SpecOf(std::string_view form, std::string text, bool multi) {
  if (form == "description") return {TaskSpec::Form::kDescription, std::move(text)};
  if (form == "class_list") return {TaskSpec::Form::kClassList, std::move(text), multi};
  return {TaskSpec::Form::kSchema, std::move(text), multi,
          form == "classes" ? TaskKind::kClassify : TaskKind::kExtract};
}

void BindTasks(nb::module_& module) {
  nb::class_<Task>(module, "Task")
      .def_static("find",
                  [](std::string_view form, std::string text, bool multi) {
                    const auto known = service::FindCompiled(SpecOf(form, std::move(text), multi));
                    return known ? std::optional(known->OnlyTask()) : std::nullopt;
                  })
      .def_static("compile",
                  [](std::string_view form, std::string text, bool multi) {
                    const GilReleased released;
                    return Task(service::Compile(SpecOf(form, std::move(text), multi))->OnlyTask());
                  })
      .def_static("questions",
                  [](const std::string& description) {
                    const GilReleased released;
                    std::vector<std::tuple<std::string, Task>> named;
                    for (auto& [name, task] : ReadQuestions(description))
                      named.emplace_back(name, task);
                    return named;
                  })
      .def_static("from_plain_classes",
                  [](const std::vector<std::string>& names, bool multi) {
                    std::vector<Label> labels;
                    labels.reserve(names.size());
                    for (const std::string& name : names) labels.push_back({name});
                    return Task::FromLabels(std::move(labels), TaskKind::kClassify, multi);
                  })
      .def("classifies", [](const Task& task) { return task.kind() == TaskKind::kClassify; })
      .def("to_json", &Task::ToJson)
      .def("to_string", &Task::ToString);

  nb::class_<Examples>(module, "Examples")
      .def_static("from_json",
                  [](std::string_view json) {
                    // For a path or a few rows, getting the GIL back would take longer than this.
                    constexpr size_t kManyBytes = 16 << 10;
                    std::optional<GilReleased> released;
                    if (json.size() > kManyBytes) released.emplace();
                    return service::ExamplesFromJson(json, fs::path());
                  })
      .def("rows", [](const Examples& examples) { return examples.rows().size(); })
      .def("files", [](const Examples& examples) { return examples.files().size(); });

  nb::class_<Glossary>(module, "Glossary")
      .def_static("from_file", &Glossary::FromFile, WithoutGil())
      .def_static("from_json", &service::GlossaryFromJson, WithoutGil());
}

void BindCalls(nb::module_& module) {
  // Held by value: a worker may be the last to let go, and must not need the GIL for that.
  struct Shared {
    std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  };
  nb::class_<Shared>(module, "Mailbox")
      .def(nb::init<>())
      .def("fileno", [](const Shared& self) { return self.mailbox->descriptor(); })
      .def("take", [](const Shared& self) { return TakeAnswers(*self.mailbox); });

  nb::class_<Call>(module, "Call")
      .def("bind",
           [](Call& call, const Shared& to, uint64_t ticket) { call.Bind({to.mailbox, ticket}); })
      .def(
          "submit",
          [](const Call& call, const Shared& to, uint64_t ticket, const nb::bytes& text,
             const std::optional<nb::bytes>& other) {
            // For a short text, getting the GIL back would take longer than submitting it.
            constexpr size_t kLongText = 16 << 10;
            Input input{{text.c_str(), text.size()}, std::nullopt};
            if (other) input.other.emplace(other->c_str(), other->size());
            std::optional<GilReleased> released;
            if (text.size() + (other ? other->size() : 0) > kLongText) released.emplace();
            call.Submit(std::move(input), {to.mailbox, ticket});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none() = nb::none())
      .def("warnings", [](const Call& call) { return ToPython(OrderedJson(call.Warnings())); })
      .def("cancel", &Call::Cancel)
      .def("join", &Call::Join, WithoutGil());
}

void BindEngines(nb::module_& module) {
  nb::class_<AnalysisService>(module, "Analyzer")
      .def_static("load", &LoadEncoder<AnalysisService>)
      .def("tasks_of",
           [](const AnalysisService& self, const std::string& description) {
             const GilReleased released;
             const TaskSpec spec = SpecOf("description", description, false);
             std::vector<std::tuple<std::string, Task>> named;
             for (const service::BoundTask& bound : self.Bind(spec, Options())) {
               named.emplace_back(bound.title(), bound.task);
             }
             return named;
           })
      .def("masking",
           [](std::shared_ptr<AnalysisService> self, std::string_view json) {
             return NewCall(std::move(self), service::MaskOptionsFromJson(json));
           })
      .def(
          "call",
          [](std::shared_ptr<AnalysisService> self, nb::handle task, std::string_view json,
             const Examples* examples, bool flat) {
            Options options = service::OptionsFromJson(json);
            if (examples != nullptr) options.examples = *examples;
            using Given = std::variant<Task, std::string>;
            return NewCall(std::move(self),
                           nb::isinstance<Task>(task) ? Given(nb::cast<const Task&>(task))
                                                      : Given(nb::cast<std::string>(task)),
                           std::move(options), flat);
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg());

  nb::enum_<PredictionJob>(module, "Job")
      .value("CLASSIFY", PredictionJob::kClassify)
      .value("EXTRACT", PredictionJob::kExtract)
      .value("EMBED", PredictionJob::kEmbed)
      .value("RERANK", PredictionJob::kRerank);

  nb::class_<PredictionService>(module, "Predictor")
      .def_static("load", &LoadEncoder<PredictionService>)
      .def("info",
           [](const PredictionService& self) {
             return ToPython(service::ModelInfoJson(self.info()));
           })
      .def("call",
           [](std::shared_ptr<PredictionService> self, PredictionJob job, std::string_view json) {
             return NewCall(std::move(self), job, service::PredictOptionsFromJson(json));
           });

  nb::class_<TranslationService>(module, "Translator")
      .def_static("load",
                  [](std::string_view json, nb::handle on_progress, nb::handle on_warning) {
                    TranslatorConfig config;
                    config.Apply(json);
                    return Load<TranslationService>(std::move(config), on_progress, on_warning);
                  })
      .def("call",
           [](std::shared_ptr<TranslationService> self, const Glossary& glossary,
              std::string_view json) {
             TranslationOptions options = service::TranslationOptionsFromJson(json);
             options.glossary = glossary;
             {
               std::optional<GilReleased> released;
               if (!options.context.empty()) released.emplace();
               options = self->Prepare(options);
             }
             return NewCall(std::move(self), std::move(options));
           })
      .def("file_call",
           [](std::shared_ptr<TranslationService> self, const Glossary& glossary,
              std::string_view json, const nb::bytes& content) {
             service::FileArguments arguments = service::FileArgumentsFromJson(json, false);
             arguments.options.glossary = glossary;
             return NewFileCall(std::move(self), {content.c_str(), content.size()},
                                std::move(arguments));
           })
      .def("folder_call",
           [](std::shared_ptr<TranslationService> self, const Glossary& glossary,
              std::string_view json) {
             service::FileArguments arguments = service::FileArgumentsFromJson(json, true);
             arguments.options.glossary = glossary;
             return NewFolderCall(std::move(self), std::move(arguments));
           })
      .def("languages", [](const TranslationService& self) {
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
  module.def("transcript",
             [](std::string_view json) { return Decoded(xiyi::rows::TranscriptOfJson(json)); });
  BindTasks(module);
  BindCalls(module);
  BindEngines(module);
}
