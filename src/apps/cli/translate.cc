// `xiyi translate`: its options, and which of its parts takes the input.
#include "apps/cli/translate.h"

#include "base/error.h"
#include "service/file_kinds.h"

namespace xiyi::cli {
namespace {

class Translate {
 public:
  explicit Translate(CLI::App& command) : arguments_{command} {
    std::vector<std::pair<std::string, const service::FileFormat*>> formats;
    formats.reserve(service::FileFormats().size());
    for (const auto& format : service::FileFormats()) formats.emplace_back(format.name, &format);
    CLI::App& group = GroupOf(command, "Translation");
    // It takes the place of the option that knows only the markups of a text.
    AddChoice(group, "--markup", arguments_.markup, formats,
              "What the file is, or the texts are written in. Default: by the extension");
    AddTranslationOptions(command);
    group.add_flag("--bilingual", arguments_.bilingual, "Subtitles keep their source's words too");
    group.add_flag("--list-languages", list_languages_, "List the targets, and stop");
    arguments_.input.AddTo(command, Input::Several::kRefused);
    arguments_.output.AddTo(command, {{"text", Format::kText}},
                            "Default: text on a terminal and for a document, else as for extract");
    GroupOf(command, "Files")
        .add_option("--exclude", arguments_.exclude,
                    "Copy, and do not translate, a folder's files that match. May be repeated")
        ->type_name("PATTERN");
    command.get_option("--input")->description(
        "A document, a file of rows or a folder; - is stdin");
    command.get_option("--resume")->description("Send only what an earlier run did not answer");
  }

  int Run() {
    const CLI::App& command = arguments_.command;
    arguments_.config = ReadTranslatorConfig(command);
    arguments_.options = ReadOptions();
    RefuseToWriteReadFile(command, arguments_.config);
    service::Check(arguments_.config);
    if (list_languages_) return ListLanguages();
    ResolveLanguages(command, arguments_.config, arguments_.options);

    if (rows::IsDocuments(arguments_.input.file)) return TranslateFolder(arguments_);
    if (!arguments_.exclude.empty()) Invalid("--exclude is for an --input that is a folder");
    std::error_code ignored;
    if (!arguments_.output.IsStandard() && fs::is_directory(arguments_.output.path, ignored)) {
      Invalid("{} is a folder, and only a folder is translated to one", arguments_.output.path);
    }
    const auto input = OpenNamedFile([this] { return OpenTranslationInput(arguments_); });
    const FileInput* file = std::get_if<FileInput>(&input);
    const std::string_view format = file != nullptr ? file->format->name : "";
    if (arguments_.bilingual && format != "srt" && format != "vtt" && format != "ass") {
      Invalid("--bilingual is for subtitles: srt, vtt and ass");
    }
    return file != nullptr ? TranslateFile(arguments_, *file)
                           : TranslateRows(arguments_, std::get<RowInput>(input));
  }

 private:
  // Without the markup, which depends on the input.
  TranslationOptions ReadOptions() const {
    service::TranslationArguments given;
    service::Fields fields = service::FieldsOf(given);
    std::erase_if(fields, [](const service::Field& field) { return field.flag == "--markup"; });
    ApplyFlags(arguments_.command, fields);
    return given.Resolve();
  }

  int ListLanguages() const {
    const bool as_json = arguments_.output.ChosenFormat() == Format::kJsonLines;
    std::string out;
    for (const auto& [code, english, chinese] : service::LanguagesOf(arguments_.config)) {
      out += as_json ? ToJsonLine({{"code", code}, {"name", english}, {"chinese_name", chinese}})
                     : Formatted("{:<8} {:<20} {}", code, english, chinese);
      out += '\n';
    }
    Print(out);
    return 0;
  }

  TranslateArguments arguments_;
  bool list_languages_ = false;
};

}  // namespace

Runner SetUpTranslate(CLI::App& command) { return SetUp<Translate>(command); }

}  // namespace xiyi::cli
