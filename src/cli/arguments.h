#pragma once

#include <optional>
#include <string>

#include "rows/reader.h"
#include "xiyi/config.h"
#include "xiyi/options.h"
#include "xiyi/translator.h"

namespace xiyi::cli {

enum class Format { kAuto, kPretty, kJsonLines, kCsv, kRex, kText };

// The command line, parsed. What is unset leaves the configuration file's value.
struct Arguments {
  std::optional<std::string> task;
  std::optional<std::string> task_file;
  std::optional<std::string> schema;
  std::optional<std::string> labels;
  bool multi = false;

  std::optional<std::string> text;
  rows::InputOptions input;
  std::string output;
  Format format = Format::kAuto;
  bool resume = false;
  Options options;

  TranslationOptions translation;  // Its glossary, markup and sampling come from the next four.
  std::string glossary_file;
  std::optional<Markup> markup;
  bool sample = false;
  uint64_t seed = 0;
  bool list_languages = false;
  bool pull_translator = false;
  TranslatorConfig translator;  // What AddTranslatorOptions sets.

  bool labelled = false;  // The input's rows have answers, and its task may lie beside it.
  std::string label_column;
  size_t mistakes = 10;
  std::string test_file;
  std::optional<double> epochs;

  double seconds = 3;
  bool latency_only = false;

  std::string config_file;
  std::optional<Config> config;  // That file's, once it is read: a pipe can be read only once.
  std::optional<std::string> model;
  std::optional<std::string> adapter;
  std::optional<Precision> precision;
  std::optional<std::string> device;
  std::optional<size_t> threads;
  std::optional<Goal> goal;
  std::optional<size_t> workers;
  std::optional<size_t> window;
  bool children_near_parent = false;

  bool HasTask() const { return task || task_file || schema || labels; }
};

}  // namespace xiyi::cli
