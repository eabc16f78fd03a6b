#include "translation/markup/writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "translation/markup/characters.h"
#include "translation/markup/signs.h"

namespace xiyi::markup {
namespace {

void AppendEscaped(char32_t code, const Frame& frame, std::string& out) {
  const bool html = frame.place != Place::kXml;
  if (code == '&') {
    out += "&amp;";
  } else if (code == '<') {
    out += "&lt;";
  } else if (code == '>') {
    out += "&gt;";
  } else if (code == 0xA0 && html) {
    out += "&nbsp;";
  } else if (code >= 0x80 && frame.ascii) {
    AppendReference(code, out);
  } else {
    text::AppendUtf8(code, out);
  }
}

// A section has no escapes, so it is left for what it cannot hold.
void AppendToCdata(char32_t code, const Frame& frame, std::string& out) {
  if (code >= 0x80 && frame.ascii) {
    out += "]]>";
    AppendReference(code, out);
    out += "<![CDATA[";
    return;
  }
  if (code == '>' && (out.empty() || out == "]" || out.ends_with("]]"))) out += "]]><![CDATA[";
  text::AppendUtf8(code, out);
}

// No one can tell which of the answer's signs stands for the escaped one, so all are escaped. Only
// the punctuation that every sentence has goes by its turn, or else where it is doubled.
void KeepSourcesEscapes(const Cells& cells, const Frame& frame,
                        std::vector<std::string_view>& out) {
  struct Spellings {
    std::vector<std::string_view> in_turn;
    std::string_view escape;
    size_t in_answer = 0;
    size_t passed = 0;
  };
  std::array<Spellings, 0x80> signs;
  for (const Sign& sign : frame.signs) {
    signs[sign.code].in_turn.push_back(sign.escape);
    if (!sign.escape.empty()) signs[sign.code].escape = sign.escape;
  }
  for (const Cell& cell : cells) {
    if (cell.code < signs.size()) ++signs[cell.code].in_answer;
  }
  for (size_t i = 0; i < cells.size(); ++i) {
    const char32_t code = cells[i].code;
    if (code >= signs.size() || signs[code].escape.empty()) continue;
    Spellings& sign = signs[code];
    const bool common = IsAmong(code, U".,()-!?");
    if (common && sign.in_answer == sign.in_turn.size()) out[i] = sign.in_turn[sign.passed++];
    const bool doubled =
        (i > 0 && cells[i - 1].code == code) || (i + 1 < cells.size() && cells[i + 1].code == code);
    if (!common || doubled) out[i] = sign.escape;
  }
}

}  // namespace

std::string Write(const Pieces& pieces, const Frame& frame, const Surroundings& surroundings) {
  std::string out;
  const Cells cells = CellsOf(pieces, frame);
  const std::vector<std::string_view> foreign = ForeignEscapes(cells, frame, surroundings);
  bool after_url = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& piece = cells[i];
    // Even Chinese would be read as part of a URL that ends in a slash or in Chinese.
    const bool open_path = after_url && (out.back() == '/' || (out.back() & 0x80) != 0);
    const bool swallowed =
        piece.kind == Kind::kCharacter
            ? IsWordCharacter(piece.code) && (!IsSpaceless(piece.code) || open_path)
            : piece.kind == Kind::kAtom && !piece.bytes.starts_with('<');
    const bool url = piece.IsUrl();
    if ((after_url && swallowed) || (url && !out.empty() && IsAsciiWord(out.back()))) out += ' ';
    after_url = url;
    if (piece.kind != Kind::kCharacter) {
      out += piece.bytes;
    } else if (!foreign[i].empty()) {
      out += foreign[i];
    } else if (frame.place == Place::kText) {
      text::AppendUtf8(piece.code, out);
    } else if (frame.place == Place::kCdata) {
      AppendToCdata(piece.code, frame, out);
    } else {
      AppendEscaped(piece.code, frame, out);
    }
  }
  const std::string_view after = surroundings.after;
  const bool xml = frame.place == Place::kXml || frame.place == Place::kCdata;
  if (xml && out.ends_with(']') && (after.starts_with('>') || after.starts_with("]>"))) out += ' ';
  return out;
}

Cells CellsOf(const Pieces& pieces, const Frame& frame) {
  Cells cells;
  for (const Piece& piece : pieces) {
    Cell& cell = cells.emplace_back(Cell{piece.kind, piece.code});
    if (piece.kind == Kind::kBreak) {
      cell.bytes = frame.breaks[piece.index].bytes;
    } else if (piece.kind != Kind::kCharacter) {
      cell.tag = &frame.tags[piece.index];
      cell.bytes = piece.kind == Kind::kClose ? std::string_view(cell.tag->close) : cell.tag->open;
    }
  }
  return cells;
}

Cells SourceCells(const Frame& frame, const Surroundings& surroundings) {
  const Pieces pieces = ReadAnswer(surroundings.asked);
  const bool sound = std::ranges::all_of(pieces, [&](const Piece& piece) {
    return piece.kind == Kind::kCharacter || piece.index < frame.tags.size();
  });
  return sound ? CellsOf(Wrap(pieces, frame, WordsOf(pieces).size()), frame) : Cells{};
}

char32_t LastBefore(const Cells& cells, size_t index, const Surroundings& surroundings) {
  if (index > 0 && cells[index - 1].kind == Kind::kCharacter) return cells[index - 1].code;
  const std::string_view bytes = index > 0 ? cells[index - 1].bytes : surroundings.before;
  return bytes.empty() ? ' ' : static_cast<unsigned char>(bytes.back());
}

char32_t FirstAt(const Cells& cells, size_t index, const Surroundings& surroundings) {
  if (index < cells.size() && cells[index].kind == Kind::kCharacter) return cells[index].code;
  const std::string_view bytes = index < cells.size() ? cells[index].bytes : surroundings.after;
  return bytes.empty() ? ' ' : static_cast<unsigned char>(bytes[0]);
}

void AppendReference(char32_t code, std::string& out) {
  out += "&#" + std::to_string(static_cast<uint32_t>(code)) + ';';
}

std::vector<std::string_view> ForeignEscapes(const Cells& cells, const Frame& frame,
                                             const Surroundings& surroundings) {
  std::vector<std::string_view> out(cells.size());
  const bool markdown = IsMarkdown(frame.place) || frame.place == Place::kHtmlInMarkdown;
  if (!markdown && frame.place != Place::kHtml) return out;
  KeepSourcesEscapes(cells, frame, out);

  // A template engine knows nothing of backslashes, so these are character references.
  bool has_dollar = false;
  const bool had_comment = surroundings.own.find("{#") != std::string_view::npos;
  for (size_t i = 0; i < cells.size(); ++i) {
    const char32_t code = cells[i].code;
    if (!IsAsciiPunctuation(code)) continue;
    const char32_t previous = LastBefore(cells, i, surroundings);
    const char32_t next = FirstAt(cells, i + 1, surroundings);
    const bool open_ended = i + 1 == cells.size() && surroundings.passage_after;
    const bool after_dollar = code == '$' && std::exchange(has_dollar, true);
    const bool after_source = i == 0 || cells[i - 1].kind != Kind::kCharacter;
    if (code == '{' && (markdown || IsAmong(next, U"{%") || IsAmong(previous, U"{$") ||
                        open_ended || (next == '#' && !had_comment))) {
      out[i] = "&#123;";
    } else if (code == '%' && after_source && IsAmong(previous, U"{<")) {
      out[i] = "&#37;";
    } else if (code == '<' && (IsAmong(next, U"%?") || open_ended)) {
      out[i] = "&lt;";
    } else if (code == '\\' && markdown && (IsAmong(next, U"|{$([") || open_ended)) {
      // A table's row is cut into cells before escapes are read, and \\( is a formula to kramdown.
      out[i] = "&#92;";
    } else if (!markdown || !out[i].empty()) {
      continue;
    } else if (code == '$' && (!IsAsciiDigit(next) || (after_dollar && previous != ' '))) {
      // Before a digit it is a price, but Python-Markdown may still close a formula with it.
      out[i] = "&#36;";
    } else if (frame.place == Place::kHtmlInMarkdown && IsAmong(code, U"*[`")) {
      // Python-Markdown reads Markdown in the HTML of a list or an admonition.
      out[i] = code == '*' ? "&#42;" : code == '[' ? "&#91;" : "&#96;";
    }
  }
  if (!markdown) return out;
  const std::vector<std::string_view> spellings = SourceSpellings(cells, frame, surroundings);
  for (size_t i = 0; i < cells.size(); ++i) {
    const char32_t next = FirstAt(cells, i + 1, surroundings);
    const bool reference = spellings[i] == "&" && (IsAsciiWord(next) || next == '#');
    if (!spellings[i].empty() && !reference) out[i] = spellings[i];
  }
  return out;
}

}  // namespace xiyi::markup
