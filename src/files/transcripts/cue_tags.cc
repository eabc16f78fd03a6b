#include "files/transcripts/cue_tags.h"

namespace xiyi::transcripts {
namespace {

// Of SRT and WebVTT. Looking no further for a tag's end keeps the search linear.
constexpr size_t kMaxCertainTagBytes = 256;
constexpr size_t kMaxTagBytes = 1024;

bool IsAnyName(std::string_view name, Words names) {
  return std::ranges::any_of(names, [&](auto one) { return IsName(name, one); });
}

// `rest` starts with <.
std::optional<CuePiece> ReadAngleTag(std::string_view file, text::Span rest, CueFormat format,
                                     Tags tags) {
  Cursor c(file, {rest.begin + 1, rest.end});
  if (TakeStamp(c)) {
    if (!c.Take({">"})) return std::nullopt;
    return CuePiece{CuePiece::kStamp, {rest.begin, c.at()}};
  }
  const bool closes = c.Take({"/"});
  if (c.ended() || !IsLatin(c.rest()[0])) return std::nullopt;
  const std::string_view tag = rest.In(file).substr(0, rest.In(file).find('>') + 1);
  if (tag.empty()) return std::nullopt;
  const std::string_view name = c.rest().substr(0, c.rest().find_first_of("> ./\t"));

  const bool certain = c.Take({"font", "lang", "ruby", "rt", "br", "b", "c", "i", "u", "v"}) &&
                       c.Take({">", " ", ".", "/"});
  if (!certain) {
    if (tags == Tags::kCertain || tag.find('<', 1) != tag.npos) return std::nullopt;
    // SRT has no escapes, so <inaudible> is a word there, unless it is closed.
    const bool likely = closes || HoldsAny(tag, {"="}) ||
                        IsAnyName(name, {"font", "ruby", "rt", "br", "b", "i", "u", "s", "p", "em",
                                         "strong", "strike", "span", "div", "sub", "sup"});
    if (format != CueFormat::kVtt && !likely &&
        !HoldsAny(file.substr(rest.begin, kMaxTagBytes),
                  {std::string("</").append(name).append(">")})) {
      return std::nullopt;
    }
  }
  CuePiece piece{
      closes ? CuePiece::kClose : CuePiece::kOpen, {rest.begin, rest.begin + tag.size()}, name};
  if (IsName(name, "br")) piece.kind = CuePiece::kBreak;
  if (!closes && name == "v" && HoldsAny(tag, {" "})) {
    piece.voice = text::Trim(file, {rest.begin + tag.find(' '), piece.span.end - 1});
  }
  return piece;
}

// `rest` starts with {.
std::optional<CuePiece> ReadBraces(std::string_view file, text::Span rest, CueFormat format,
                                   Tags tags) {
  const std::string_view block = rest.In(file).substr(0, rest.In(file).find('}') + 1);
  if (block.empty()) return std::nullopt;
  if (format != CueFormat::kAss && block[1] != '\\') {
    // Converters leave MicroDVD's {y:i} in SRT, and some editors write {i}.
    const bool code = (IsLatin(block[1]) && block[2] == ':') ||
                      IsAnyName(block, {"{i}", "{/i}", "{b}", "{/b}", "{u}", "{/u}"});
    if (!code || tags == Tags::kCertain || format == CueFormat::kVtt) return std::nullopt;
  }
  CuePiece piece{CuePiece::kCodes, {rest.begin, rest.begin + block.size()}};
  Cursor c(file, piece.span);
  if (c.Take({"{\\i", "{\\b", "{\\u", "{\\s"})) {
    piece.name = block.substr(1, 2);
    if (c.rest() == "1}") piece.kind = CuePiece::kOpen;
    if (c.rest() == "0}" || c.rest() == "}") piece.kind = CuePiece::kClose;
  }
  return piece;
}

// \p with a number above 0 begins a drawing, and with 0 or none ends it.
bool DrawsAfter(std::string_view codes, bool drawing) {
  for (size_t at = codes.find("\\p"); at != codes.npos; at = codes.find("\\p", at + 2)) {
    const std::string_view rest = codes.substr(at + 2);
    if (IsLatin(rest[0])) continue;  // \pos or \pbo
    drawing = IsDigit(rest[rest.find_first_not_of(" 0")]);
  }
  return drawing;
}

}  // namespace

std::optional<CuePiece> ReadCueTag(std::string_view file, text::Span rest, CueFormat format,
                                   Tags tags) {
  const bool ass = format == CueFormat::kAss;
  if (!ass) {
    const size_t most = tags == Tags::kCertain ? kMaxCertainTagBytes : kMaxTagBytes;
    rest.end = std::min(rest.end, rest.begin + most);
  }
  const std::string_view bytes = rest.In(file);
  if (bytes.starts_with('{')) return ReadBraces(file, rest, format, tags);
  if (bytes.starts_with('<') && !ass) return ReadAngleTag(file, rest, format, tags);
  if (!bytes.starts_with('\\')) return std::nullopt;
  if (!ass && (format == CueFormat::kVtt || tags == Tags::kCertain)) return std::nullopt;
  if (ass && bytes.starts_with("\\{")) {
    // Some players show these braces, and others hide them with all that they hold.
    const auto block = ReadBraces(file, {rest.begin + 1, rest.end}, format, tags);
    if (block) return CuePiece{CuePiece::kCodes, {rest.begin, block->span.end}};
  }
  const text::Span escape{rest.begin, rest.begin + 2};
  if (bytes.starts_with("\\N") || bytes.starts_with("\\n")) {
    return CuePiece{CuePiece::kBreak, escape};
  }
  if (bytes.starts_with("\\h")) return CuePiece{CuePiece::kHardSpace, escape};
  return std::nullopt;
}

bool SplitCueLine(std::string_view file, text::Span line, CueFormat format, Tags tags,
                  const std::function<void(const CuePiece&)>& on_piece) {
  // No block begins after the last closing brace, which saves searching for its end.
  const size_t blocks_end = line.begin + (line.In(file).rfind('}') + 1);
  bool drawing = false;
  size_t begin = line.begin;
  const auto end_words = [&](size_t end) {
    if (end > begin) on_piece({drawing ? CuePiece::kDrawing : CuePiece::kWords, {begin, end}});
  };
  for (size_t at = line.begin; at < line.end;) {
    const char byte = file[at];
    const bool brace = byte == '{' || file.substr(at).starts_with("\\{");
    const bool candidate = brace ? at < blocks_end : !drawing && (byte == '<' || byte == '\\');
    const auto tag = candidate ? ReadCueTag(file, {at, line.end}, format, tags) : std::nullopt;
    if (!tag) {
      ++at;
      continue;
    }
    end_words(at);
    on_piece(*tag);
    if (format == CueFormat::kAss && brace) drawing = DrawsAfter(tag->span.In(file), drawing);
    begin = at = tag->span.end;
  }
  end_words(line.end);
  return drawing;
}

}  // namespace xiyi::transcripts
