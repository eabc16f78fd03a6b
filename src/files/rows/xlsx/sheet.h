#pragma once

#include <memory>

#include "files/rows/reader.h"
#include "files/rows/records.h"
#include "files/rows/xlsx/archive.h"
#include "files/rows/xlsx/workbook.h"

namespace xiyi::rows::xlsx {

class SharedStrings;

// A workbook with the strings that its sheets share. It must outlive what Read() gives.
class WorkbookFile {
 public:
  explicit WorkbookFile(const InputOptions& options);
  ~WorkbookFile();

  Archive& archive() { return archive_; }
  const Workbook& workbook() const { return workbook_; }

  std::unique_ptr<RecordSource> Read(const Workbook::Sheet& sheet);

 private:
  InputOptions options_;
  Archive archive_;
  Workbook workbook_;
  std::unique_ptr<SharedStrings> strings_;
};

// The rows of the sheet that `options` names, or else of the first visible one.
std::unique_ptr<RecordSource> ReadSheetRecords(const InputOptions& options);

// The start of a first row's warning, if that tells of sheets which are not read.
std::string_view SheetNoticeIn(std::string_view warning);

}  // namespace xiyi::rows::xlsx
