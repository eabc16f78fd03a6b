/* xiyi's C interface, for C99 and for Java, Go and the like. See docs/library.md.
 *
 * A function that can fail returns NULL, or an error that the caller frees; then *out is NULL.
 * Strings are UTF-8. A handle may be used from any number of threads at once, until it is freed.
 * Freeing NULL does nothing. Later releases only add to this file.
 */
#ifndef XIYI_C_H_
#define XIYI_C_H_

#include <stddef.h>
#include <stdint.h>

#include "xiyi/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

typedef struct xiyi_error xiyi_error;
typedef struct xiyi_task xiyi_task;
typedef struct xiyi_analyzer xiyi_analyzer;
typedef struct xiyi_results xiyi_results;
typedef struct xiyi_masked xiyi_masked;
typedef struct xiyi_predictor xiyi_predictor;
typedef struct xiyi_predictions xiyi_predictions;
typedef struct xiyi_translator xiyi_translator;
typedef struct xiyi_glossary xiyi_glossary;
typedef struct xiyi_translation xiyi_translation;

XIYI_API const char* xiyi_version(void);

/* As xiyi::ErrorCode explains them. */
enum {
  XIYI_INVALID_ARGUMENT = 1,
  XIYI_LIMIT_EXCEEDED = 2,
  XIYI_MODEL = 3,
  XIYI_NETWORK = 4,
  XIYI_IO = 5,
  XIYI_OVERLOADED = 6,
  XIYI_DEADLINE_EXCEEDED = 7,
  XIYI_CANCELLED = 8,
  XIYI_INTERNAL = 9,
  XIYI_INCOMPLETE = 10,
  XIYI_NOT_FOUND = 11,
  XIYI_UNSUPPORTED = 12,
  XIYI_UNAVAILABLE = 13,
  XIYI_FORBIDDEN = 14
};

XIYI_API int32_t xiyi_error_code(const xiyi_error* error);
XIYI_API const char* xiyi_error_message(const xiyi_error* error);
XIYI_API void xiyi_error_free(xiyi_error* error);

/* Compile a task once. It belongs to no analyzer. A description must hold one question. */
XIYI_API xiyi_error* xiyi_task_from_description(const char* description, xiyi_task** out);
XIYI_API xiyi_error* xiyi_task_from_schema(const char* json, xiyi_task** out);
XIYI_API xiyi_error* xiyi_task_from_classes(const char* classes, int32_t multi, xiyi_task** out);
/* Each xiyi_analyze looks the name up in its analyzer's "tasks" file, and fails with XIYI_NOT_FOUND
 * if it is not there. That call's threshold and top overrule the file's. */
XIYI_API xiyi_error* xiyi_task_from_name(const char* name, xiyi_task** out);
/* How the task was read, in one line; empty for a name. It lives as long as the task. */
XIYI_API const char* xiyi_task_reading(const xiyi_task* task);
XIYI_API void xiyi_task_free(xiyi_task* task);

/* `config` is a JSON object with the keys of a configuration file, or NULL for the defaults. */
XIYI_API xiyi_error* xiyi_analyzer_new(const char* config, xiyi_analyzer** out);
/* What loading found doubtful, a line each. */
XIYI_API const char* xiyi_analyzer_warnings(const xiyi_analyzer* analyzer);
XIYI_API void xiyi_analyzer_free(xiyi_analyzer* analyzer);

/* Waits for the answer; calls from several threads are batched. `options` is NULL or a JSON object
 * with any of threshold, top, adapter, examples, nearest, ask_below, save_examples, mask_upstream,
 * today, conversation, speaker, timeout_ms and priority. */
XIYI_API xiyi_error* xiyi_analyze(xiyi_analyzer* analyzer, const xiyi_task* task, const char* text,
                                  size_t text_size, const char* options, xiyi_results** out);

/* The same for a conversation, as a JSON array of {"speaker","text"} with an optional "time".
 * Offsets select from xiyi_results_transcript. */
XIYI_API xiyi_error* xiyi_analyze_turns(xiyi_analyzer* analyzer, const xiyi_task* task,
                                        const char* turns, const char* options, xiyi_results** out);

/* A span, or a class, whose span is the whole text. Fields may be added at the end. */
typedef struct xiyi_result {
  const char* type;
  size_t start_byte, end_byte; /* End exclusive. */
  size_t start_char, end_char; /* The same in code points. */
  float confidence;
  int32_t parent; /* The index of an earlier result, or -1. */
  /* As in xiyi::ExtractionResult. Each is empty, and never NULL, if the result has none. */
  const char* value;
  const char* value_end;
  const char* currency;
  const char* speaker;
  const char* time;
  int32_t numeric; /* Whether `value` and `value_end` are decimal numbers. */
} xiyi_result;

/* What these return lives as long as `results`. An index past the end gives NULL. */
XIYI_API size_t xiyi_results_count(const xiyi_results* results);
XIYI_API const xiyi_result* xiyi_results_at(const xiyi_results* results, size_t index);
/* The text that xiyi_analyze_turns made, and otherwise empty. `size` is as for a translation. */
XIYI_API const char* xiyi_results_transcript(const xiyi_results* results, size_t* size);
/* The array that the command prints as "results". */
XIYI_API const char* xiyi_results_json(const xiyi_results* results);
/* "model", "example" or "upstream". Empty unless there are examples, or ask_below is set. */
XIYI_API const char* xiyi_results_answered_by(const xiyi_results* results);
/* Why the upstream was asked in vain, so that the results are the model's own. Otherwise empty. */
XIYI_API const char* xiyi_results_unconfirmed(const xiyi_results* results);
/* The array that the command prints as "nearest", which may be empty. */
XIYI_API const char* xiyi_results_nearest_json(const xiyi_results* results);
/* The rows of the examples' files that were left out, and why answers are not saved: a line each.
 */
XIYI_API const char* xiyi_results_warnings(const xiyi_results* results);
XIYI_API void xiyi_results_free(xiyi_results* results);

/* Replaces the text's personal data. `options` is NULL or a JSON object with any of style, kinds,
 * threshold, timeout_ms and priority, as for /v1/mask. */
XIYI_API xiyi_error* xiyi_mask(xiyi_analyzer* analyzer, const char* text, size_t text_size,
                               const char* options, xiyi_masked** out);
/* It ends with a zero. `size`, unless NULL, gets its length without that. */
XIYI_API const char* xiyi_masked_text(const xiyi_masked* masked, size_t* size);
/* As /v1/mask answers: with the replacements' kinds and places. */
XIYI_API const char* xiyi_masked_json(const xiyi_masked* masked);
XIYI_API void xiyi_masked_free(xiyi_masked* masked);

/* Loads a BERT-like model of your own. `config` is as for an analyzer, and names it as "model". */
XIYI_API xiyi_error* xiyi_predictor_new(const char* config, xiyi_predictor** out);
/* What loading found doubtful, a line each. */
XIYI_API const char* xiyi_predictor_warnings(const xiyi_predictor* predictor);
/* An object with the fields of xiyi::ModelInfo that the model's kind has. */
XIYI_API const char* xiyi_predictor_info_json(const xiyi_predictor* predictor);
XIYI_API void xiyi_predictor_free(xiyi_predictor* predictor);

/* It need not end with a zero. */
typedef struct xiyi_text {
  const char* data;
  size_t size;
} xiyi_text;

/* Each waits for a prediction for each of `count` texts, at most 100,000. It fails only if no text
 * could run, such as when the model is of another kind. `options` is NULL or a JSON object with any
 * of threshold, top, raw_scores, prompt_name, prompt, normalize, dimensions, token_states,
 * truncate, timeout_ms and priority. `pairs` is NULL, or the second half of each text. */
XIYI_API xiyi_error* xiyi_classify(xiyi_predictor* predictor, const xiyi_text* texts,
                                   const xiyi_text* pairs, size_t count, const char* options,
                                   xiyi_predictions** out);
XIYI_API xiyi_error* xiyi_extract(xiyi_predictor* predictor, const xiyi_text* texts, size_t count,
                                  const char* options, xiyi_predictions** out);
XIYI_API xiyi_error* xiyi_embed(xiyi_predictor* predictor, const xiyi_text* texts, size_t count,
                                const char* options, xiyi_predictions** out);
XIYI_API xiyi_error* xiyi_rerank(xiyi_predictor* predictor, const char* query, size_t query_size,
                                 const xiyi_text* texts, size_t count, const char* options,
                                 xiyi_predictions** out);

/* What became of one text, as in xiyi::Prediction. Fields may be added at the end. */
typedef struct xiyi_prediction {
  const xiyi_error* error;     /* NULL unless this text failed. Then the rest is NULL or 0. */
  const xiyi_results* results; /* Classes, which here have no span, or entities. Otherwise NULL. */
  const float* embedding;      /* With token_states, a row for each of `tokens`. */
  size_t embedding_size;       /* In floats. */
  float score;                 /* Of a text that was ranked. */
  size_t tokens, tokens_cut;
} xiyi_prediction;

/* What these return, and all that it points to, is freed with `predictions`. An index past the end
 * gives NULL, or an empty string. */
XIYI_API size_t xiyi_predictions_count(const xiyi_predictions* predictions);
XIYI_API const xiyi_prediction* xiyi_predictions_at(const xiyi_predictions* predictions,
                                                    size_t index);
/* One text's object, as the command prints it but without the text. */
XIYI_API const char* xiyi_predictions_json(const xiyi_predictions* predictions, size_t index);
XIYI_API void xiyi_predictions_free(xiyi_predictions* predictions);

/* `config` is a JSON object with the fields of xiyi::TranslatorConfig, or NULL. */
XIYI_API xiyi_error* xiyi_translator_new(const char* config, xiyi_translator** out);
/* A line each. They include a licence that limits the model's use. */
XIYI_API const char* xiyi_translator_warnings(const xiyi_translator* translator);
XIYI_API void xiyi_translator_free(xiyi_translator* translator);

/* `options` is a JSON object with target, and any of source, markup, glossary, context,
 * context_sentences, sample, seed, timeout_ms and priority, as for /v1/translate. */
XIYI_API xiyi_error* xiyi_translate(xiyi_translator* translator, const char* text, size_t text_size,
                                    const char* options, xiyi_translation** out);

/* Index a glossary once. It belongs to no translator. A file is CSV, TSV or JSON. The languages
 * choose among columns that are named for theirs; either may be NULL. */
XIYI_API xiyi_error* xiyi_glossary_from_file(const char* path, const char* source,
                                             const char* target, xiyi_glossary** out);
XIYI_API xiyi_error* xiyi_glossary_from_json(const char* json, const char* source,
                                             const char* target, xiyi_glossary** out);
XIYI_API void xiyi_glossary_free(xiyi_glossary* glossary);

/* As xiyi_translate. `glossary` may be NULL. Its terms overrule those of the translator's own file,
 * and terms in `options` overrule both. */
XIYI_API xiyi_error* xiyi_translate_with_glossary(xiyi_translator* translator,
                                                  const xiyi_glossary* glossary, const char* text,
                                                  size_t text_size, const char* options,
                                                  xiyi_translation** out);

/* A file's bytes, whose `name` tells the format. In place of markup, `options` may have format,
 * encoding and bilingual. The translation's text is the new file's bytes, and its JSON is as
 * /v1/translate/file answers, without the name and the content. */
XIYI_API xiyi_error* xiyi_translate_file(xiyi_translator* translator, const xiyi_glossary* glossary,
                                         const char* name, const char* bytes, size_t size,
                                         const char* options, xiyi_translation** out);
/* As xiyi::Translator::TranslateFolder. `options` may also have exclude, an array of patterns. The
 * translation has no text, and its JSON has an object for each file. If any file has an error, the
 * others are still written, and the call fails with XIYI_INCOMPLETE. */
XIYI_API xiyi_error* xiyi_translate_folder(xiyi_translator* translator,
                                           const xiyi_glossary* glossary, const char* input,
                                           const char* output, const char* options,
                                           xiyi_translation** out);

/* What there is of a translation that failed with XIYI_INCOMPLETE, or NULL for any other error. It
 * is freed with the error. */
XIYI_API const xiyi_translation* xiyi_error_translation(const xiyi_error* error);

/* It ends with a zero. `size`, unless NULL, gets its length without that. */
XIYI_API const char* xiyi_translation_text(const xiyi_translation* translation, size_t* size);
/* As /v1/translate answers: with the languages, and any notes. */
XIYI_API const char* xiyi_translation_json(const xiyi_translation* translation);
XIYI_API void xiyi_translation_free(xiyi_translation* translation);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif /* XIYI_C_H_ */
