#include "markup/writer.h"

#include "markup/characters.h"
#include "markup/escapes.h"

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

std::string_view BytesOf(const Piece& piece, const Frame& frame) {
  if (piece.kind == Kind::kBreak) return frame.breaks[piece.index].bytes;
  const Tag& tag = frame.tags[piece.index];
  return piece.kind == Kind::kClose ? std::string_view(tag.close) : tag.open;
}

Cells CellsOf(const Pieces& pieces, const Frame& frame) {
  Cells cells;
  for (const Piece& piece : pieces) {
    Cell& cell = cells.emplace_back(Cell{piece.kind, piece.code});
    if (piece.kind == Kind::kCharacter) continue;
    cell.bytes = BytesOf(piece, frame);
    if (piece.kind != Kind::kBreak) cell.tag = &frame.tags[piece.index];
  }
  return cells;
}

char32_t FirstAt(const Cells& cells, size_t index, const Surroundings& surroundings) {
  if (index < cells.size() && cells[index].kind == Kind::kCharacter) return cells[index].code;
  const std::string_view bytes = index < cells.size() ? cells[index].bytes : surroundings.after;
  return bytes.empty() ? ' ' : static_cast<unsigned char>(bytes[0]);
}

void AppendReference(char32_t code, std::string& out) {
  out += "&#" + std::to_string(static_cast<uint32_t>(code)) + ';';
}

}  // namespace xiyi::markup
