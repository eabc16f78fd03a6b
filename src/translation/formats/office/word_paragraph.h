#pragma once

#include <string>
#include <vector>

#include "translation/formats/office/runs.h"

// Takes a Word paragraph apart into words, pairs and atoms.
namespace xiyi::formats::office {

// The fields that are open. One may run over many paragraphs, as a table of contents does.
class Fields {
 public:
  void Begin();
  void AddCode(std::string_view code);
  void Separate();
  void End();

  bool empty() const { return open_.empty(); }
  // Whether this is a field's code, or a result that is no prose, such as a page's number.
  bool hidden() const { return !open_.empty() && open_.back().hidden; }
  // Of the innermost.
  bool began_hidden() const { return open_.size() > 1 && open_[open_.size() - 2].hidden; }
  const std::string& code() const { return open_.back().code; }

 private:
  struct Field {
    std::string code;
    bool hidden = true;
  };
  std::vector<Field> open_;
};

// Whether a content control's words must stay, going by its sdtPr. If they are prose, it warns.
bool KeepsItsWords(const Element& control_properties, Segments& segments);

// All but its properties. Drawings are copied with the changes that `fragment` has for them.
std::vector<Piece> ReadWordParagraph(const Fragment& fragment, const Element& paragraph,
                                     bool preserves_space, Fields& fields, Segments& segments);

}  // namespace xiyi::formats::office
