#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Wording that the readers share.
namespace xiyi::rows {

// Joins `note` to the notes already in `message`.
inline void AddNote(std::string& message, std::string_view note) {
  if (!message.empty() && !note.empty()) message += "; ";
  message += note;
}

// How much of a row that is too long is kept, so that the user can find it.
inline constexpr size_t kExcerptBytes = 200;

// The first whole characters of `text` that fit in `size` bytes.
std::string_view Excerpt(std::string_view text, size_t size = kExcerptBytes);

// Makes `text` the excerpt of itself followed by `more`, and frees the rest.
void CutToExcerpt(std::string& text, std::string_view more = {});

// The text's column as the user named it, or the usual names.
std::string WantedColumn(std::string_view column);

std::string TooLongMessage(size_t max_row_bytes);
std::string TooWideMessage(size_t max_columns);

// A user's name in quotes, shortened and safe to print on one line.
std::string Quoted(std::string_view name);
std::string QuotedList(std::span<const std::string> names);

}  // namespace xiyi::rows
