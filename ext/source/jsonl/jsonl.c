/* A field may first appear on any line, but the columns must be known before the first row.
 *
 * Where the options name every field in use, those are simply the columns. Where a job wants all
 * the fields, a survey reads the files once beforehand: its rows are the fields that each chunk
 * has. A pipe cannot be read twice, so there a field that the first lines lack is an error. */
#include "source/jsonl/jsonl.h"

#include "base/text.h"
#include "source/jsonl/fields.h"
#include "source/line_rows.h"

typedef struct {
  FileFormat format;
  Context *context;
  const FileOptions *options;
  JsonFields fields;
  bool is_surveying;
  bool is_surveyed; /* so no line has a field that is no column */
} JsonlFormat;

typedef struct {
  JsonTarget *targets;
  size_t target_count;
  bool refuses_strays;
} JsonlFile;

static bool starts_as_json(Sample sample) {
  const uint8_t *start = pass_blanks(sample.text), *at = start + (*start == '[');
  while (at < sample.end && is_blank(*at)) at++;
  if (at == sample.end || *at++ != '{') return false;
  while (at < sample.end && is_blank(*at)) at++;
  if (at < sample.end && *at != '"' && *at != '}') return false;
  /* JSON may also be the first cell of a TSV file. */
  JsonError error;
  const uint8_t *end = pass_json_value(start, 0, &error);
  return !end || *end != '\t' || is_line_end(*pass_blanks(end));
}

static bool has_json_line(Sample sample) {
  for (; sample.text < sample.end; sample.text = next_line(sample.text, sample.end))
    if (starts_as_json(sample)) return true;
  return false;
}

bool looks_like_json(Sample sample, const char *path) {
  /* Under such a name, a line above the JSON is a bad line rather than a header. */
  if (strstr(path, ".jsonl") || strstr(path, ".ndjson")) return has_json_line(sample);
  if (starts_as_json(sample)) return true;
  /* The first line may have lost its start, as after tail -c. */
  Sample rest = {.text = next_line(sample.text, sample.end), .end = sample.end};
  return find_line_end(sample.text)[-1] == '}' && rest.text < rest.end && starts_as_json(rest);
}

/* ---- The columns */

static bool publish_json_columns(JsonlFormat *jsonl) {
  if (!make_json_columns(jsonl->context, &jsonl->fields, jsonl->options)) return false;
  jsonl->format.columns = jsonl->fields.columns;
  jsonl->format.column_count = jsonl->fields.column_count;
  return true;
}

/* What is wrong with these lines is reported when they are read as rows. */
static bool find_fields_of_sample(JsonlFormat *jsonl, Sample sample) {
  Context *context = jsonl->context;
  JsonWalker walker = {.context = context, .options = jsonl->options, .notes_strays = true};
  Fault unused = {0};
  for (const uint8_t *at = sample.text; at < sample.end; at = next_line(at, sample.end))
    if (!is_rowless_line(at, jsonl->options) && !failed(context))
      walk_json_line(&walker, at, 0, &unused);
  for (size_t i = 0; i < ITEM_COUNT(walker.strays, JsonStray) && !failed(context); i++)
    add_json_field(context, &jsonl->fields, &ITEMS(walker.strays, JsonStray)[i], &unused);
  json_walker_free(&walker);
  return !failed(context);
}

static bool examine_jsonl(FileFormat *format, Input *input) {
  JsonlFormat *jsonl = (JsonlFormat *)format;
  input->layout = arena_zeroed(jsonl->context, &input->arena, sizeof(JsonlFile));
  if (!input->layout) return false;
  if (format->column_count) return true;
  jsonl->options = input->options;
  if (!jsonl->options->column_count && !find_fields_of_sample(jsonl, input_sample(input)))
    return false;
  return publish_json_columns(jsonl);
}

/* ---- The survey. Each of its cells is a BLOB: whether the field has a value, and then its path.
 */

static bool deliver_strays(Parser *parser, JsonWalker *walker) {
  for (size_t i = 0; i < ITEM_COUNT(walker->strays, JsonStray); i++) {
    const JsonStray *stray = &ITEMS(walker->strays, JsonStray)[i];
    uint8_t *bytes = arena_zeroed(parser->context, &walker->arena, stray->path.size + 1U);
    if (!bytes) return false;
    bytes[0] = stray->has_value;
    memcpy(bytes + 1, stray->path.bytes, stray->path.size);
    Cell cell = {.bytes = bytes, .size = stray->path.size + 1, .type = CELL_BLOB};
    builder_cells(&parser->builder, 0)[parser->row_count++] = cell;
    if (parser->row_count == parser->builder.capacity && !deliver_batch(parser)) return false;
  }
  return deliver_batch(parser);
}

static bool take_survey_batch(void *self, void *state, const Batch *batch) {
  const JsonlFormat *jsonl = self;
  for (size_t i = 0; i < batch->row_count; i++) {
    const Cell *cell = &batch->columns[0].cells[i];
    if (cell->type != CELL_BLOB) continue;
    if (!buffer_append(jsonl->context, state, &cell->size, sizeof cell->size) ||
        !buffer_append(jsonl->context, state, cell->bytes, cell->size))
      return false;
  }
  return true;
}

static bool end_survey_chunk(void *self, void *state, const ChunkOrigin *origin) {
  JsonlFormat *jsonl = self;
  Buffer *found = state;
  Fault fault = {0};
  for (size_t done = 0; done < found->size;) {
    uint32_t size = load32(found->bytes + done);
    const uint8_t *bytes = found->bytes + done + sizeof size;
    JsonStray stray = {text_cell(bytes + 1, size - 1), bytes[0]};
    if (!add_json_field(jsonl->context, &jsonl->fields, &stray, &fault)) return false;
    done += sizeof size + size;
  }
  found->size = 0;
  if (!has_fault(&fault) || jsonl->options->names_values) return true;
  return fail(jsonl->context, "%s: %s", origin->file, fault.cause);
}

static void free_survey_state(void *self, void *state) {
  buffer_free(((JsonlFormat *)self)->context, state);
}

static bool survey_jsonl(FileFormat *format, Source *files) {
  JsonlFormat *jsonl = (JsonlFormat *)format;
  if (!json_columns_may_change(&jsonl->fields, jsonl->options)) return true;
  const WantedColumn one_column = {0};
  const Consumer consumer = {.self = jsonl,
                             .state_size = sizeof(Buffer),
                             .take = take_survey_batch,
                             .end_chunk = end_survey_chunk,
                             .free_state = free_survey_state};
  jsonl->is_surveying = true;
  jsonl->is_surveyed = source_scan(jsonl->context, files, &one_column, 1, &consumer);
  jsonl->is_surveying = false;
  return jsonl->is_surveyed && publish_json_columns(jsonl);
}

/* ---- The rows */

static bool begin_jsonl(FileFormat *format, Input *input, const WantedColumn *wanted,
                        size_t wanted_count) {
  JsonlFormat *jsonl = (JsonlFormat *)format;
  JsonlFile *file = input->layout;
  input_begin_rows(input, input_sample(input).text);
  if (jsonl->is_surveying) return true;
  file->targets = arena_zeroed(jsonl->context, &input->arena, wanted_count * sizeof(JsonTarget));
  if (!file->targets) return false;
  for (size_t i = 0; i < wanted_count; i++) {
    JsonField *field = &jsonl->fields.fields[wanted[i].source];
    file->targets[i] = (JsonTarget){.path = field->path,
                                    .column = i,
                                    .any_case = field->any_case,
                                    .keeps_spelling = field->keeps_spelling,
                                    .seen = &field->seen};
  }
  file->target_count = wanted_count;
  sort_json_targets(file->targets, wanted_count);
  bool wants_all = !jsonl->options->column_count && !jsonl->options->names_values &&
                   wanted_count == format->column_count;
  file->refuses_strays = wants_all && !jsonl->is_surveyed;
  return true;
}

typedef struct {
  JsonWalker walker;
  Parser *parser;
} JsonlParser;

ALWAYS_INLINE const uint8_t *parse_json_line(void *self, const uint8_t *line, size_t row,
                                             Fault *bad) {
  return walk_json_line(&((JsonlParser *)self)->walker, line, row, bad);
}

/* The survey's rows come after the lines, which leave empty ones. */
static const uint8_t *survey_json_line(void *self, const uint8_t *line, size_t row, Fault *bad) {
  builder_cells(&((JsonlParser *)self)->parser->builder, 0)[row] = (Cell){.type = CELL_NULL};
  return parse_json_line(self, line, row, bad);
}

static const uint8_t *parse_json_line_without_strays(void *self, const uint8_t *line, size_t row,
                                                     Fault *bad) {
  JsonlParser *json = self;
  const uint8_t *end = parse_json_line(self, line, row, bad);
  Buffer *strays = &json->walker.strays;
  for (size_t i = 0; end && i < ITEM_COUNT(*strays, JsonStray); i++) {
    const JsonStray *stray = &ITEMS(*strays, JsonStray)[i];
    if (!stray->has_value) continue;
    set_fault(&json->parser->fault,
              "the field '%.*s' is not on the first lines, and a pipe cannot be read twice: name "
              "the fields that you want in value= or columns=",
              (int)utf8_prefix_size(stray->path.bytes, stray->path.size, 80), stray->path.bytes);
    return NULL;
  }
  if (end) strays->size = 0;
  return end;
}

static bool parse_jsonl(const FileFormat *format, Parser *parser, uint8_t *text, size_t size) {
  const JsonlFormat *jsonl = (const JsonlFormat *)format;
  const JsonlFile *file = parser->input->layout;
  JsonlParser json = {.parser = parser,
                      .walker = {.context = parser->context,
                                 .options = jsonl->options,
                                 .targets = file->targets,
                                 .target_count = file->target_count,
                                 .builder = &parser->builder,
                                 .notes_strays = jsonl->is_surveying || file->refuses_strays}};
  bool parsed;
  if (jsonl->is_surveying)
    parsed = parse_line_rows(parser, text, size, survey_json_line, &json) &&
             deliver_strays(parser, &json.walker);
  else if (file->refuses_strays)
    parsed = parse_line_rows(parser, text, size, parse_json_line_without_strays, &json);
  else
    parsed = parse_line_rows(parser, text, size, parse_json_line, &json);
  json_walker_free(&json.walker);
  return parsed;
}

static bool finish_jsonl(FileFormat *format) {
  JsonlFormat *jsonl = (JsonlFormat *)format;
  return jsonl->is_surveying || check_json_fields_seen(jsonl->context, &jsonl->fields);
}

static void free_jsonl(FileFormat *format) {
  JsonlFormat *jsonl = (JsonlFormat *)format;
  json_fields_free(jsonl->context, &jsonl->fields);
  release(jsonl->context, jsonl);
}

FileFormat *jsonl_format_new(Context *context) {
  JsonlFormat *jsonl = allocate_zeroed(context, sizeof *jsonl);
  if (!jsonl) return NULL;
  jsonl->context = context;
  jsonl->format = (FileFormat){.name = "jsonl",
                               .examine = examine_jsonl,
                               .survey = survey_jsonl,
                               .begin = begin_jsonl,
                               .whole_rows_size = whole_line_rows_size,
                               .parse = parse_jsonl,
                               .finish = finish_jsonl,
                               .free = free_jsonl};
  return &jsonl->format;
}
