#include "source/jsonl/fields.h"

#include "base/names.h"
#include "value/decimal.h"

/* A field may be a number on one line and text on the next. */
static const char any_type[] = "ANY";

bool add_json_field(Context *context, JsonFields *fields, const JsonStray *stray, Fault *fault) {
  static const char advice[] = "name the fields that you want in value= or columns=";
  size_t known_count = dictionary_count(&fields->paths);
  if (stray->path.size > JSON_PATH_SIZE_MAX) {
    set_fault(fault, "a field's name is longer than %d bytes: %s", JSON_PATH_SIZE_MAX, advice);
    return true;
  }
  if (known_count <= JSON_FIELDS_MAX) {
    uint32_t id;
    if (!dictionary_add(context, &fields->paths, stray->path.bytes, stray->path.size, &id))
      return false;
    if (id == known_count && !buffer_append(context, &fields->valued, &(bool){false}, sizeof(bool)))
      return false;
    ITEMS(fields->valued, bool)[id] |= stray->has_value;
  }
  if (dictionary_count(&fields->paths) > JSON_FIELDS_MAX)
    set_fault(fault, "there are over %d fields: %s", JSON_FIELDS_MAX, advice);
  return true;
}

static bool has_json_column(const JsonFields *fields, const char *name) {
  for (size_t i = 0; i < fields->column_count; i++)
    if (same_name(fields->columns[i].name, name)) return true;
  return false;
}

/* A `user` that is null on some lines and has members on others is no column beside `user.id`. */
static bool is_parent_of_field(const JsonFields *fields, const Cell *path) {
  size_t cursor = 0;
  for (size_t i = 0; i < dictionary_count(&fields->paths); i++) {
    Cell other = dictionary_next(&fields->paths, &cursor);
    if (other.size > path->size && other.bytes[path->size] == '.' &&
        memcmp(other.bytes, path->bytes, path->size) == 0)
      return true;
  }
  return false;
}

/* As in a header, an empty third name becomes c3, and a repeated one name_3. */
static bool add_found_column(Context *context, JsonFields *fields, const Cell *path) {
  const char *text = arena_string(context, &fields->arena, path->bytes, path->size), *name = text;
  while (name && (same_name(name, "") || has_json_column(fields, name))) {
    size_t room = strlen(name) + NUMBER_TEXT_MAX;
    char *longer = arena_zeroed(context, &fields->arena, room);
    if (longer)
      (void)snprintf(longer, room, "%s%c%zu", name, *name ? '_' : 'c', fields->column_count + 1);
    name = longer;
  }
  if (!name) return false;
  fields->fields[fields->column_count].path = text_cell(text, path->size);
  fields->columns[fields->column_count++] =
      (ColumnSpec){.name = name, .declared_type = any_type, .written_size = strlen(text)};
  return true;
}

static void add_named_column(JsonFields *fields, ColumnSpec column, bool must_be_seen) {
  JsonField *field = &fields->fields[fields->column_count];
  field->path = text_cell(column.name, strlen(column.name));
  field->any_case = true;
  field->keeps_spelling = column.declared_type != NULL;
  if (!column.declared_type) column.declared_type = any_type;
  field->must_be_seen = must_be_seen;
  fields->columns[fields->column_count++] = column;
}

static const char *phrase_of_name(const FileOptions *options, size_t index) {
  return options->header_phrases ? options->header_phrases[index] : NULL;
}

bool make_json_columns(Context *context, JsonFields *fields, const FileOptions *options) {
  size_t path_count = lesser(dictionary_count(&fields->paths), JSON_FIELDS_MAX);
  size_t most = options->column_count + path_count + options->header_name_count + 1;
  fields->columns = arena_zeroed(context, &fields->arena, most * sizeof *fields->columns);
  fields->fields = arena_zeroed(context, &fields->arena, most * sizeof *fields->fields);
  fields->column_count = 0;
  if (!fields->columns || !fields->fields) return false;
  for (size_t i = 0; i < options->column_count; i++)
    add_named_column(fields, options->columns[i], false);
  if (options->column_count) return true;

  for (size_t i = 0, cursor = 0; i < path_count; i++) {
    Cell path = dictionary_next(&fields->paths, &cursor);
    if (!ITEMS(fields->valued, bool)[i] && is_parent_of_field(fields, &path)) continue;
    if (!add_found_column(context, fields, &path)) return false;
  }
  for (size_t i = 0; i < options->header_name_count; i++) {
    const char *name = options->header_names[i];
    const char *phrase = phrase_of_name(options, i);
    if (!has_json_column(fields, name) && !(phrase && has_json_column(fields, phrase)))
      add_named_column(fields, (ColumnSpec){.name = name}, true);
  }
  /* Lines of {} are still rows. */
  if (!fields->column_count) add_named_column(fields, (ColumnSpec){.name = "c1"}, false);
  return true;
}

/* user-agent may be one field that is yet to come, or the difference of two. */
static bool could_be_longer_name(const FileOptions *options, const char *name) {
  for (size_t i = 0; i < options->header_name_count; i++) {
    const char *phrase = phrase_of_name(options, i);
    if (options->header_names[i] != name || !phrase) continue;
    if (!same_name(phrase, name) && !strpbrk(phrase, "(\"'")) return true;
  }
  return false;
}

bool json_columns_may_change(const JsonFields *fields, const FileOptions *options) {
  if (options->column_count) return false;
  for (size_t i = 0; i < fields->column_count; i++)
    if (fields->fields[i].must_be_seen && could_be_longer_name(options, fields->columns[i].name))
      return true;
  return !options->names_values;
}

static bool refuse_unseen_field(Context *context, const JsonFields *fields, const char *name) {
  Suggestion suggestion = {.typed = name};
  NameList known = {0};
  for (size_t i = 0; i < fields->column_count; i++) {
    if (fields->fields[i].must_be_seen) continue;
    suggestion_offer(&suggestion, fields->columns[i].name);
    name_list_add(&known, fields->columns[i].name);
  }
  if (suggestion.nearest)
    return fail(context, "no such column '%s' on any line; did you mean '%s'?%s", name,
                suggestion.nearest, advice_on_quoting(suggestion.nearest));
  if (strchr(name, '('))
    return fail(context,
                "'%s' is not a column on any line, nor a valid expression; in an expression, a "
                "name with signs such as @ or - goes in double quotes",
                name);
  return fail(context,
              "no such column '%s' on any line; the first lines have %s. To allow a field that no "
              "line has, name it in columns=",
              name, known.size ? known.text : "no fields");
}

bool check_json_fields_seen(Context *context, const JsonFields *fields) {
  for (size_t i = 0; i < fields->column_count; i++)
    if (fields->fields[i].must_be_seen && !fields->fields[i].seen)
      return refuse_unseen_field(context, fields, fields->columns[i].name);
  return true;
}

void json_fields_free(Context *context, JsonFields *fields) {
  dictionary_free(context, &fields->paths);
  buffer_free(context, &fields->valued);
  arena_free(context, &fields->arena);
}
