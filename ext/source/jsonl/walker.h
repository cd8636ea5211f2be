/* Checks lines of JSON, and puts the wanted fields of each in a row of a batch. */
#pragma once

#include "source/fault.h"
#include "source/file_options.h"
#include "source/jsonl/tokens.h"
#include "value/dictionary.h"

/* An object deeper than this has no fields: it is a value, as an array is. */
enum { JSON_FIELD_DEPTH_MAX = 32, JSON_PATH_SIZE_MAX = 1000, JSON_FIELDS_MAX = 2000 };

/* A field that a column of the batch takes. Its path is its names with dots between: user.id. */
typedef struct {
  Cell path;
  size_t column;
  bool any_case;       /* the user typed the path, so letter case need not match */
  bool keeps_spelling; /* of a number, since columns= gives its type */
  _Atomic bool *seen;  /* set if any line has it */
} JsonTarget;

/* A field that is no target and no object with members. */
typedef struct {
  Cell path;
  bool has_value; /* other than null or {} */
} JsonStray;

typedef struct JsonMember JsonMember;

/* For one thread and one chunk of text. Set the first group, and zero the rest. */
typedef struct {
  Context *context;
  const FileOptions *options;
  const JsonTarget *targets; /* sorted by sort_json_targets */
  size_t target_count;
  const BatchBuilder *builder;
  bool notes_strays;

  Buffer strays; /* JsonStray, in order of appearance; a path may come again */
  JsonMember *root, *passed_over;
  Dictionary member_ids; /* by the object that holds the member, and its name as written */
  Buffer members;        /* JsonMember *, by id */
  Buffer key, path;      /* scratch */
  Arena arena;           /* the members, and the text of cells that had to be decoded */
  size_t row;
  uint32_t line; /* counts from 1 */
  JsonError error;
} JsonWalker;

void sort_json_targets(JsonTarget *targets, size_t target_count);

/* Returns the line's end. NULL if the context has failed, or with the cause in `bad` if the line is
 * no JSON object. The cells last until the walker is freed. */
const uint8_t *walk_json_line(JsonWalker *walker, const uint8_t *line, size_t row, Fault *bad);

void json_walker_free(JsonWalker *walker);
