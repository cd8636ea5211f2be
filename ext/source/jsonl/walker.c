/* Programs write the same names in the same order on line after line. So the walker remembers, for
 * each member that it has met, the text that led from its value to the next one. After
 *
 *   {"who": "u1", "status": 200}
 *
 * it expects `, "status": ` after the value of `who`. If one vector comparison finds that there,
 * the comma, the name and the colon are checked, and the member is known without a look-up. Where a
 * line differs, the name is read and looked up, and that becomes the guess. */
#include "source/jsonl/walker.h"

#include "base/text.h"
#include "value/column_digits.h"
#include "value/quote.h"
#include "value/real.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Names may be data, as in {"u1": 5, "u2": 7}. Past this many, only useful ones are remembered. */
enum { JSON_MEMBERS_MAX = 4096 };

typedef struct {
  const uint8_t *text; /* in an earlier line */
  size_t size;
  JsonMember *member; /* NULL if there is no guess yet */
} MemberGuess;

/* One name in one object. */
struct JsonMember {
  MemberGuess next;  /* what follows its value */
  MemberGuess first; /* what follows the brace, if that value is an object */
  Cell *cells;       /* of its column, if it is a target */
  uint32_t line;     /* the last that had it */
  bool keeps_spelling;
  bool is_watched;    /* it is a stray that has not been noted with a value */
  bool is_noted;      /* with or without a value */
  bool members_count; /* one of them may be a target or a stray */
  Cell path;
};

/* ---- Finding targets */

static int compare_folded_paths(const Cell *a, const Cell *b) {
  for (size_t i = 0; i < lesser(a->size, b->size); i++)
    if (lower_ascii(a->bytes[i]) != lower_ascii(b->bytes[i]))
      return lower_ascii(a->bytes[i]) - lower_ascii(b->bytes[i]);
  return (a->size > b->size) - (a->size < b->size);
}

static int compare_json_targets(const void *a, const void *b) {
  return compare_folded_paths(&((const JsonTarget *)a)->path, &((const JsonTarget *)b)->path);
}

void sort_json_targets(JsonTarget *targets, size_t target_count) {
  qsort(targets, target_count, sizeof *targets, compare_json_targets);
}

/* The index of the first target that is not before the path. */
static size_t seek_json_target(const JsonWalker *walker, const Cell *path) {
  size_t low = 0, high = walker->target_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (compare_folded_paths(&walker->targets[middle].path, path) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The exact spelling wins. NULL if there is none. */
static const JsonTarget *find_json_target(const JsonWalker *walker, const Cell *path) {
  const JsonTarget *found = NULL;
  for (size_t i = seek_json_target(walker, path); i < walker->target_count; i++) {
    const JsonTarget *target = &walker->targets[i];
    if (compare_folded_paths(&target->path, path) != 0) break;
    if (memcmp(target->path.bytes, path->bytes, path->size) == 0) return target;
    if (target->any_case) found = target;
  }
  return found;
}

static bool some_target_starts_with(const JsonWalker *walker, const Cell *prefix) {
  size_t first = seek_json_target(walker, prefix);
  if (first == walker->target_count) return false;
  const Cell *path = &walker->targets[first].path;
  Cell start = text_cell(path->bytes, lesser(path->size, prefix->size));
  return compare_folded_paths(&start, prefix) == 0;
}

/* ---- Meeting members */

/* Says what the member with this name is for. Its path borrows from the walker. */
static bool describe_member(JsonWalker *walker, const JsonMember *object, const uint8_t *name,
                            const uint8_t *name_end, JsonMember *member) {
  *member = (JsonMember){0};
  if (!object->members_count) return true;
  Buffer *path = &walker->path;
  path->size = 0;
  if (!buffer_reserve(walker->context, path, object->path.size + (size_t)(name_end - name) + 2))
    return false;
  if (object != walker->root) {
    buffer_append(walker->context, path, object->path.bytes, object->path.size);
    path->bytes[path->size++] = '.';
  }
  path->size += decode_json_string(name, name_end, buffer_end(path));
  *buffer_end(path) = '.';
  member->path = text_cell(path->bytes, path->size);
  Cell prefix = text_cell(path->bytes, path->size + 1);

  const JsonTarget *target = find_json_target(walker, &member->path);
  if (target) {
    member->cells = builder_cells(walker->builder, target->column);
    member->keeps_spelling = target->keeps_spelling;
    atomic_store_explicit(target->seen, true, memory_order_relaxed);
  }
  /* Past these limits the caller has been told enough to refuse the file. */
  bool notes = walker->notes_strays && ITEM_COUNT(walker->strays, JsonStray) <= JSON_MEMBERS_MAX;
  member->is_watched = notes && !target;
  member->members_count =
      (notes && path->size <= JSON_PATH_SIZE_MAX) || some_target_starts_with(walker, &prefix);
  return true;
}

static JsonMember *keep_member(JsonWalker *walker, const JsonMember *member) {
  JsonMember *kept =
      arena_zeroed(walker->context, &walker->arena, sizeof *kept + member->path.size);
  if (!kept) return NULL;
  *kept = *member;
  kept->path.bytes = (const uint8_t *)(kept + 1);
  if (member->path.size) memcpy(kept + 1, member->path.bytes, member->path.size);
  return kept;
}

/* NULL on failure. */
static JsonMember *find_member(JsonWalker *walker, const JsonMember *object, const uint8_t *name,
                               const uint8_t *name_end) {
  Context *context = walker->context;
  Buffer *key = &walker->key;
  key->size = 0;
  if (!buffer_append(context, key, (const void *)&object, sizeof(JsonMember *)) ||
      !buffer_append(context, key, name, (size_t)(name_end - name)))
    return NULL;

  size_t known_count = dictionary_count(&walker->member_ids);
  JsonMember member;
  if (known_count >= JSON_MEMBERS_MAX) {
    if (!describe_member(walker, object, name, name_end, &member)) return NULL;
    if (!member.cells && !member.members_count && !member.is_watched) return walker->passed_over;
  }
  uint32_t id;
  if (!dictionary_add(context, &walker->member_ids, key->bytes, key->size, &id)) return NULL;
  if (id < known_count) return ITEMS(walker->members, JsonMember *)[id];
  if (!describe_member(walker, object, name, name_end, &member)) return NULL;
  JsonMember *kept = keep_member(walker, &member);
  return kept && buffer_append(context, &walker->members, (void *)&kept, sizeof(JsonMember *))
             ? kept
             : NULL;
}

/* Reads on from a value or an opening brace to the next member's value, and sets the guess to that.
 * At the end of the object it stops at the closing brace, and leaves the guess without a member. */
static const uint8_t *learn_next_member(JsonWalker *walker, const JsonMember *object, bool is_first,
                                        const uint8_t *start, MemberGuess *guess) {
  const uint8_t *name = pass_blanks(start), *name_end;
  *guess = (MemberGuess){0};
  if (*name == '}') return name;
  if (!is_first) {
    if (*name != ',') return expect_json(&walker->error, name, "a comma or }");
    name = pass_blanks(name + 1);
  }
  const uint8_t *value = pass_json_name(name, &name_end, &walker->error);
  if (!value) return NULL;
  JsonMember *member = find_member(walker, object, name + 1, name_end);
  *guess = (MemberGuess){start, (size_t)(value - start), member};
  return member ? value : NULL;
}

/* ---- Values */

/* The cell's text is written afresh from the text between `start` and `end`. */
static bool rewrite_json_text(JsonWalker *walker, const uint8_t *start, const uint8_t *end,
                              size_t (*rewrite)(const uint8_t *, const uint8_t *, uint8_t *),
                              Cell *cell) {
  uint8_t *text = arena_zeroed(walker->context, &walker->arena, (size_t)(end - start));
  if (text) *cell = text_cell(text, rewrite(start, end, text));
  return text != NULL;
}

static bool survives_as_real(const Decimal *number) {
  double real = decimal_to_real(number);
  if (isinf(real)) return false;
  uint8_t digits[NUMBER_TEXT_MAX];
  Cell text = exact_real_text(real, digits);
  Decimal written;
  return decimal_parse(text.bytes, text.size, &written) && decimal_compare(number, &written) == 0;
}

/* Most jobs list a REAL with 15 digits, which would drop the microseconds of 1700000000.123456. */
static bool stays_text(const JsonWalker *walker, const JsonMember *member, const Cell *scalar) {
  if (!is_digit(scalar->bytes[scalar->size - 1])) return false;
  if (member->keeps_spelling) return true;
  if (scalar->size <= DBL_DIG + 1 || walker->options->is_plain_read) return false;
  Decimal number;
  if (!text_holds_any(scalar, ".eE")) return false;
  if (!decimal_parse(scalar->bytes, scalar->size, &number)) return false;
  if (decimal_digit_count(&number) <= DBL_DIG) return false;
  return !walker->options->exact_reals || !survives_as_real(&number);
}

static bool put_json_value(JsonWalker *walker, const JsonMember *member, const uint8_t *start,
                           const uint8_t *end) {
  Cell *cell = &member->cells[walker->row];
  *cell = text_cell(start, (size_t)(end - start));
  if (*start == '[' || *start == '{') {
    bool may_have_blanks = memchr(start, ' ', cell->size) || memchr(start, '\t', cell->size);
    return !may_have_blanks || rewrite_json_text(walker, start, end, minify_json, cell);
  }
  if (*start == '"' && !rewrite_json_text(walker, start + 1, end - 1, decode_json_string, cell))
    return false;
  if (is_named_null(cell, walker->options))
    *cell = (Cell){.type = CELL_NULL};
  else if (*start != '"' && !stays_text(walker, member, cell))
    *cell = json_scalar_cell(start, end);
  return true;
}

static bool note_stray(JsonWalker *walker, JsonMember *member, const uint8_t *value, size_t depth) {
  bool is_object = *value == '{', is_empty = is_object && *pass_blanks(value + 1) == '}';
  if (is_object && !is_empty && member->members_count && depth < JSON_FIELD_DEPTH_MAX) return true;
  JsonStray stray = {member->path, .has_value = !is_empty && *value != 'n'};
  if (member->is_noted && !stray.has_value) return true;
  member->is_noted = true;
  member->is_watched = !stray.has_value;
  return buffer_append(walker->context, &walker->strays, &stray, sizeof stray);
}

static const uint8_t *walk_json_object(JsonWalker *walker, JsonMember *object, const uint8_t *at,
                                       size_t depth);

/* Any value at all. Of members with one name the first counts, as in json_extract. */
static const uint8_t *walk_json_value(JsonWalker *walker, JsonMember *member, const uint8_t *at,
                                      size_t depth) {
  const uint8_t *start = pass_blanks(at), *end;
  if (member->line == walker->line || member == walker->passed_over)
    return pass_json_value(start, depth, &walker->error);
  member->line = walker->line;
  if (*start == '{' && depth < JSON_FIELD_DEPTH_MAX)
    end = walk_json_object(walker, member, start + 1, depth + 1);
  else if (*start == '{' || *start == '[' || *start == '"')
    end = pass_json_value(start, depth, &walker->error);
  else
    end = pass_json_scalar(start, &walker->error);
  if (!end) return NULL;
  if (member->is_watched && !note_stray(walker, member, start, depth)) return NULL;
  return !member->cells || put_json_value(walker, member, start, end) ? end : NULL;
}

/* Most values are strings without an escape, or short whole numbers. NULL for any other. */
ALWAYS_INLINE const uint8_t *read_usual_json_value(const uint8_t *at, const JsonMember *member,
                                                   size_t row) {
  if (*at == '"') {
    const uint8_t *end = find_string_stop(at + 1);
    if (UNLIKELY(*end != '"')) return NULL;
    if (member->cells) member->cells[row] = text_cell(at + 1, (size_t)(end - at - 1));
    return end + 1;
  }
  size_t size = first_clear(digit_lanes(load16(at)));
  if (size == 0 || (at[size] != ',' && at[size] != '}') || (*at == '0') & (size > 1)) return NULL;
  if (!member->cells) return at + size;
  if (member->keeps_spelling) return NULL;
  member->cells[row] = (Cell){.integer = (int64_t)value_of_digits(at, size), .type = CELL_INTEGER};
  return at + size;
}

ALWAYS_INLINE bool guess_holds(const MemberGuess *guess, const uint8_t *at) {
  if (UNLIKELY(!guess->member)) return false;
  if (LIKELY(guess->size <= 16)) return first_difference(guess->text, at) >= guess->size;
  return shared_prefix(guess->text, at, guess->size) == guess->size;
}

/* From after an opening brace to after the closing one. `depth` counts this object. */
static const uint8_t *walk_json_object(JsonWalker *walker, JsonMember *object, const uint8_t *at,
                                       size_t depth) {
  const size_t row = walker->row;
  const uint32_t line = walker->line;
  const bool has_named_nulls = walker->options->null_count;
  MemberGuess none, *guess = &object->first;
  while (*at != '}') {
    if (LIKELY(guess_holds(guess, at))) {
      at += guess->size;
    } else {
      at = learn_next_member(walker, object, guess == &object->first, at, guess);
      if (!at) return NULL;
      if (!guess->member) break;
    }
    JsonMember *member = guess->member;
    bool is_usual = member->line != line && !member->is_watched && !has_named_nulls;
    const uint8_t *end = is_usual ? read_usual_json_value(at, member, row) : NULL;
    if (LIKELY(end))
      member->line = line;
    else if (!(end = walk_json_value(walker, member, at, depth)))
      return NULL;
    at = end;
    guess = &member->next;
    if (UNLIKELY(member == walker->passed_over)) {
      /* It stands for members of any object, so it can have no guess of its own. */
      none = (MemberGuess){0};
      guess = &none;
    }
  }
  return at + 1;
}

/* ---- Lines */

static void describe_json_error(const JsonError *error, const uint8_t *line, Fault *bad) {
  const uint8_t *at = error->at;
  if (!error->expected) {
    set_fault(bad, "the JSON is nested more than %d deep", JSON_DEPTH_MAX);
  } else if (*pass_blanks(line) == '[') {
    set_fault(bad, "this is a JSON array, but JSON Lines has one object on each line: "
                   "jq -c '.[]' converts it");
  } else if (is_line_end(*pass_blanks(at))) {
    set_fault(bad, "the line ends inside its JSON object: it was cut, or the object is spread over "
                   "lines, which jq -c joins");
  } else {
    size_t shown = utf8_prefix_size(at, (size_t)(find_stop(at, '\n', '\n') - at), 20);
    set_fault(bad, "bad JSON at byte %zu: expected %s, not '%.*s'", (size_t)(at - line) + 1,
              error->expected, (int)shown, at);
  }
}

static bool begin_json_walker(JsonWalker *walker) {
  walker->passed_over = keep_member(walker, &(JsonMember){0});
  walker->root = keep_member(walker, &(JsonMember){.members_count = true});
  return walker->root && walker->passed_over;
}

const uint8_t *walk_json_line(JsonWalker *walker, const uint8_t *line, size_t row, Fault *bad) {
  if (UNLIKELY(!walker->root) && !begin_json_walker(walker)) return NULL;
  walker->row = row;
  walker->line++;
  for (size_t i = 0; i < walker->target_count; i++)
    builder_cells(walker->builder, walker->targets[i].column)[row] = (Cell){.type = CELL_NULL};

  const uint8_t *at = pass_blanks(line);
  if (*at == '{')
    at = walk_json_object(walker, walker->root, at + 1, 1);
  else
    at = expect_json(&walker->error, at, "an object");
  if (at) {
    at = pass_blanks(at);
    if (is_line_end(*at)) return at;
    expect_json(&walker->error, at, "the end of the line");
  }
  if (!failed(walker->context)) describe_json_error(&walker->error, line, bad);
  return NULL;
}

void json_walker_free(JsonWalker *walker) {
  Context *context = walker->context;
  dictionary_free(context, &walker->member_ids);
  buffer_free(context, &walker->strays);
  buffer_free(context, &walker->members);
  buffer_free(context, &walker->key);
  buffer_free(context, &walker->path);
  arena_free(context, &walker->arena);
}
