#include "runtime/onnx/model_file.h"

#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <clocale>
#include <optional>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/cache_folder.h"
#include "base/error.h"
#include "base/file_stamp.h"
#include "runtime/onnx/wire.h"

namespace xiyi::onnx {
namespace {

using wire::Bytes;
using wire::Field;
using wire::Find;
using wire::ForEach;
using wire::Number;

// The numbers of onnx.proto's fields, each after its message's name.
constexpr int kModelGraph = 7, kModelOpset = 8;
constexpr int kOpsetDomain = 1, kOpsetVersion = 2;
constexpr int kGraphNode = 1, kGraphInitializer = 5, kGraphOutput = 12, kGraphValueInfo = 13;
constexpr int kNodeInput = 1, kNodeOutput = 2, kNodeType = 4, kNodeAttribute = 5, kNodeDomain = 7;
constexpr int kAttributeName = 1, kAttributeString = 4, kAttributeInts = 8, kAttributeStrings = 9,
              kAttributeType = 20;
constexpr int kTensorRawData = 9, kTensorExternalData = 13, kTensorDataLocation = 14;
constexpr int kEntryValue = 2;
constexpr int kValueName = 1, kValueType = 2;

constexpr std::string_view kMlDomain = "ai.onnx.ml";

enum class Message { kModel, kFunction, kGraph, kNode, kAttribute, kSparseTensor, kTensor };

// Every protobuf field that can lead from a model to a node or a tensor.
struct Nesting {
  Message outer;
  int number;
  Message inner;
};
constexpr std::array<Nesting, 16> kNestings = {{
    {Message::kModel, kModelGraph, Message::kGraph},
    {Message::kModel, 25, Message::kFunction},
    {Message::kFunction, 7, Message::kNode},
    {Message::kFunction, 11, Message::kAttribute},
    {Message::kGraph, kGraphNode, Message::kNode},
    {Message::kGraph, kGraphInitializer, Message::kTensor},
    {Message::kGraph, 15, Message::kSparseTensor},
    {Message::kNode, kNodeAttribute, Message::kAttribute},
    {Message::kAttribute, 5, Message::kTensor},
    {Message::kAttribute, 6, Message::kGraph},
    {Message::kAttribute, 10, Message::kTensor},
    {Message::kAttribute, 11, Message::kGraph},
    {Message::kAttribute, 22, Message::kSparseTensor},
    {Message::kAttribute, 23, Message::kSparseTensor},
    {Message::kSparseTensor, 1, Message::kTensor},
    {Message::kSparseTensor, 2, Message::kTensor},
}};

// An empty optional means unchanged, so that most models are never copied.
using Edited = std::optional<std::string>;

// `edit` returns a field's replacement, including its tag, or nothing to keep it.
template <typename Edit>
Edited EditFields(std::string_view message, const Edit& edit) {
  Edited edited;
  wire::ForEachField(message, [&](const Field& field) {
    const Edited replacement = edit(field);
    if (replacement && !edited) edited.emplace(message.data(), field.whole.data());
    if (edited) edited->append(replacement ? *replacement : field.whole);
  });
  return edited;
}

// Finds the element of a repeated field whose own first field, its name or key, is `name`.
std::string_view Named(std::string_view message, int number, std::string_view name) {
  std::string_view found;
  ForEach(message, number, [&](std::string_view part) {
    if (Find(part, 1) == name) found = part;
  });
  return found;
}

bool HasLocale(const std::string& name) {
  const locale_t locale = newlocale(LC_ALL_MASK, name.c_str(), nullptr);
  if (locale != nullptr) freelocale(locale);
  return locale != nullptr;
}

// StringNormalizer needs a locale only to change case, which C.UTF-8 does as all but the Turkic
// languages do.
Edited WithPresentLocale(std::string_view node) {
  constexpr int kStringType = 3;
  constexpr std::array<std::string_view, 5> kTurkic = {"az", "crh", "ku", "tr", "tt"};
  const std::string_view attribute = Named(node, kNodeAttribute, "locale");
  const std::string name(attribute.empty() ? "en_US.UTF-8" : Find(attribute, kAttributeString));
  const std::string language = name.substr(0, name.find_first_of("_-."));
  if (HasLocale(name) || std::ranges::count(kTurkic, language) > 0) return std::nullopt;
  const Edited rest = EditFields(node, [&](const Field& field) {
    return field.bytes.data() == attribute.data() ? Edited("") : std::nullopt;
  });
  return rest.value_or(std::string(node)) +
         Bytes(kNodeAttribute, Bytes(kAttributeName, "locale") +
                                   Bytes(kAttributeString, "C.UTF-8") +
                                   Number(kAttributeType, kStringType));
}

std::vector<std::string> ClassesOf(std::string_view zip_map) {
  std::vector<std::string> classes;
  ForEach(zip_map, kNodeAttribute, [&](std::string_view attribute) {
    ForEach(attribute, kAttributeStrings, [&](std::string_view s) { classes.emplace_back(s); });
    wire::ForEachInteger(attribute, kAttributeInts, [&](uint64_t number) {
      classes.push_back(std::to_string(static_cast<int64_t>(number)));
    });
  });
  return classes;
}

GraphFacts FactsOfGraph(std::string_view graph) {
  constexpr size_t kMostWords = 1000;
  constexpr std::array<std::string_view, 4> kKeepLabels = {"ArrayFeatureExtractor", "Cast",
                                                           "Identity", "Reshape"};
  GraphFacts facts;
  bool maps_are_used = false;
  ForEach(graph, kGraphNode, [&](std::string_view node) {
    const std::string_view type = Find(node, kNodeType);
    const bool ml = Find(node, kNodeDomain) == kMlDomain;
    std::string output;
    ForEach(node, kNodeOutput, [&](std::string_view name) {
      if (output.empty()) output = name;
    });
    ForEach(node, kNodeInput, [&](std::string_view name) {
      const std::string input(name);
      if (facts.labels.contains(input) && std::ranges::count(kKeepLabels, type) > 0) {
        facts.labels.insert(output);
      }
      if (!facts.classes.contains(input)) return;
      facts.classes[output] = facts.classes[input];
      maps_are_used |= type != "Identity";
    });
    if ((ml && type.ends_with("Classifier")) || type == "ArgMax") facts.labels.insert(output);
    if (ml && type == "ZipMap") facts.classes[output] = ClassesOf(node);
    ForEach(node, kNodeAttribute, [&](std::string_view attribute) {
      ForEach(attribute, kAttributeStrings, [&](std::string_view word) {
        if (facts.words.size() < kMostWords && !type.starts_with("TreeEnsemble")) {
          facts.words.emplace_back(word);
        }
      });
    });
  });
  if (maps_are_used) facts.classes.clear();
  return facts;
}

// The TypeProto of FP32 [-1, columns].
std::string ScoresType(size_t columns) {
  const std::string shape = Bytes(1, "") + Bytes(1, Number(1, columns));
  return Bytes(1, Number(1, 1) + Bytes(2, shape));
}

Edited WithoutZipMap(const Field& field, const GraphFacts& facts) {
  const bool is_node = field.HasBytes(kGraphNode);
  if (!is_node && !field.HasBytes(kGraphOutput) && !field.HasBytes(kGraphValueInfo)) return {};
  const std::string name(Find(field.bytes, is_node ? kNodeOutput : kValueName));
  const auto classes = facts.classes.find(name);
  if (classes == facts.classes.end()) return {};
  if (is_node) {
    return Bytes(kGraphNode, Bytes(kNodeInput, Find(field.bytes, kNodeInput)) +
                                 Bytes(kNodeOutput, name) + Bytes(kNodeType, "Identity"));
  }
  return Bytes(field.number,
               Bytes(kValueName, name) + Bytes(kValueType, ScoresType(classes->second.size())));
}

std::string WithoutZipMaps(std::string_view model, const GraphFacts& facts) {
  constexpr int kOpsetForIdentity = 13;
  bool has_identity = false;
  const Edited edited = EditFields(model, [&](const Field& field) -> Edited {
    if (field.HasBytes(kModelOpset)) {
      const std::string_view domain = Find(field.bytes, kOpsetDomain);
      has_identity |= domain.empty() || domain == "ai.onnx";
    }
    if (!field.HasBytes(kModelGraph)) return {};
    const Edited graph =
        EditFields(field.bytes, [&](const Field& part) { return WithoutZipMap(part, facts); });
    return graph ? Bytes(kModelGraph, *graph) : Edited();
  });
  return edited.value_or(std::string(model)) +
         (has_identity ? "" : Bytes(kModelOpset, Number(kOpsetVersion, kOpsetForIdentity)));
}

bool LiesIn(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

class ModelReader {
 public:
  explicit ModelReader(const fs::path& path) : path_(fs::absolute(path)) {}

  ModelFile Read() && {
    model_.graph = Load(path_, kMaxGraphBytes);
    // The runtime's own format is not protobuf, and has no other files.
    if (model_.graph.size() >= 8 && model_.graph.compare(4, 4, "ORTM") == 0) {
      return std::move(model_);
    }
    model_.facts = FactsOfGraph(Find(model_.graph, kModelGraph));
    if (!model_.facts.classes.empty()) model_.graph = WithoutZipMaps(model_.graph, model_.facts);
    if (Edited edited = Edit(Message::kModel, model_.graph, 0)) model_.graph = std::move(*edited);
    for (const auto& [file, stamp] : stamps_) {
      if (FileStamp(file) == stamp) continue;
      Fail(ErrorCode::kModel, "{} changed while it was read", file.string());
    }
    return std::move(model_);
  }

 private:
  std::string Load(const fs::path& file, size_t max_size) {
    stamps_.emplace(file, FileStamp(file));
    return ReadFile(file, max_size);
  }

  Edited Edit(Message kind, std::string_view message, int depth) {
    constexpr int kDeepest = 100;  // As protobuf's parser has it.
    if (depth > kDeepest) wire::FailMalformed();
    if (kind == Message::kTensor) return EditTensor(message, depth == 2);
    if (kind == Message::kNode && Find(message, kNodeType) == "StringNormalizer") {
      return WithPresentLocale(message);
    }
    return EditFields(message, [&](const Field& field) -> Edited {
      for (const auto& [outer, number, inner] : kNestings) {
        if (outer != kind || !field.HasBytes(number)) continue;
        if (const Edited edited = Edit(inner, field.bytes, depth + 1))
          return Bytes(number, *edited);
      }
      return {};
    });
  }

  // The runtime takes files in memory only for the main graph's initializers. The other tensors'
  // values go into the graph.
  Edited EditTensor(std::string_view tensor, bool main_initializer) {
    bool external = false;
    wire::ForEachField(tensor, [&](const Field& field) {
      if (field.number == kTensorDataLocation) external = field.value == 1;
    });
    if (!external) return {};
    const auto entry = [&](std::string_view key) {
      return Find(Named(tensor, kTensorExternalData, key), kEntryValue);
    };
    const std::string location(entry("location"));
    const std::string_view file = Weights(location);
    const auto size = [&](std::string_view key, size_t otherwise, size_t most) {
      const std::string_view text = entry(key);
      if (text.empty()) return otherwise;
      size_t value = SIZE_MAX;
      std::from_chars(text.begin(), text.end(), value);
      if (value <= most) return value;
      Fail(ErrorCode::kModel, "the weights file {} is shorter than the model says", location);
    };
    const size_t offset = size("offset", 0, file.size());
    const size_t length = size("length", file.size() - offset, file.size() - offset);
    if (main_initializer) return {};
    const Edited rest = EditFields(tensor, [](const Field& field) {
      const bool replaced =
          field.number == kTensorExternalData || field.number == kTensorDataLocation;
      return replaced ? Edited("") : std::nullopt;
    });
    return *rest + Bytes(kTensorRawData, file.substr(offset, length));
  }

  const std::string& Weights(const std::string& location) {
    if (const auto known = model_.weights.find(location); known != model_.weights.end()) {
      return known->second;
    }
    const fs::path file = path_.parent_path() / location;
    // Hugging Face's cache has links to both, which lead into one other folder.
    const fs::path real = fs::weakly_canonical(file);
    if (!LiesIn(real, fs::canonical(path_.parent_path())) &&
        !LiesIn(real, fs::canonical(path_).parent_path())) {
      Fail(ErrorCode::kModel, "the weights file {} lies outside the model's folder", location);
    }
    if (!fs::is_regular_file(file))
      Fail(ErrorCode::kModel, "there is no weights file {}", location);
    return model_.weights[location] = Load(file, SIZE_MAX / 2);
  }

  const fs::path path_;
  ModelFile model_;
  std::map<fs::path, std::string> stamps_;
};

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return Formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

fs::path StampOf(const fs::path& graph) { return graph.string() + ".stamp"; }

}  // namespace

ModelFile ReadModelFile(const fs::path& path) try {
  return ModelReader(path).Read();
} catch (const std::exception& error) {
  Fail(ErrorCode::kModel, "cannot load {}: {}", path.string(), error.what());
}

GraphCache::GraphCache(const std::string& cache_dir, const fs::path& model, std::string_view graph,
                       std::string_view settings)
    : path_(CacheFolder(cache_dir) / "onnx" / (Digest(fs::absolute(model).native()) + ".onnx")),
      lock_(path_),
      // The runtime lays out weights for the processor at hand.
      source_(Formatted("{} {} {}", Digest(graph), settings, hwy::SupportedTargets())) {}

std::string GraphCache::Stamp(std::string_view optimised) const {
  return source_ + " " + Digest(optimised);
}

std::optional<std::string> GraphCache::Read() const {
  constexpr size_t kMaxStampBytes = 64 << 10;
  try {
    const std::string stamp = ReadFile(StampOf(path_), kMaxStampBytes);
    std::string optimised = ReadFile(path_, kMaxGraphBytes);
    if (stamp != Stamp(optimised)) return std::nullopt;
    return optimised;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void GraphCache::Seal() const {
  AtomicFile stamp(StampOf(path_));
  stamp.file().Write(Stamp(ReadFile(path_, kMaxGraphBytes)));
  stamp.Commit();
}

}  // namespace xiyi::onnx
