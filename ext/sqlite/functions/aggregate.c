/* secsort_group, as an aggregate and as a window function.
 *
 * Parsing the options and making a frame would cost more than a small group does. So one Aggregator
 * serves group after group, and waits between them as the call's auxiliary data, which SQLite
 * frees when the statement ends. SQLite does not notice that an aggregate's argument has changed,
 * so each row's options are compared with the text that the aggregator was made from. */
#include "job/frame.h"
#include "job/plan.h"
#include "sqlite/functions/functions.h"
#include "sqlite/host/arguments.h"
#include "sqlite/host/collator.h"
#include "sqlite/host/module.h"

enum { GROUP_VALUE, GROUP_OPTIONS, GROUP_SORT_KEYS };

typedef struct {
  Frame *frame;
  Cell *cells; /* one row */
  Cell options_text;
  bool in_group, waiting; /* it is freed once neither a group nor the statement holds it */
  Options options;
  Plan plan;
  Session session;
} Aggregator;

static void aggregator_free_if_unheld(Aggregator *aggregator) {
  if (aggregator->in_group || aggregator->waiting) return;
  if (aggregator->frame) frame_free(aggregator->frame);
  options_free(&aggregator->session.context, &aggregator->options);
  session_close(&aggregator->session);
  sqlite3_free(aggregator);
}

static void aggregator_stop_waiting(void *aggregator) {
  ((Aggregator *)aggregator)->waiting = false;
  aggregator_free_if_unheld(aggregator);
}

static Cell options_argument(int argc, sqlite3_value **argv) {
  const uint8_t *text = argc > GROUP_OPTIONS ? sqlite3_value_text(argv[GROUP_OPTIONS]) : NULL;
  return text ? text_cell(text, (uint64_t)sqlite3_value_bytes(argv[GROUP_OPTIONS]))
              : text_cell("", 0);
}

static bool aggregator_has_options(const Aggregator *aggregator, const Cell *text) {
  return text->size == aggregator->options_text.size &&
         (!text->size || memcmp(text->bytes, aggregator->options_text.bytes, text->size) == 0);
}

static bool aggregator_prepare(Aggregator *aggregator, int argc, sqlite3_value **argv, bool utf16) {
  Session *session = &aggregator->session;
  Context *context = &session->context;
  if (argc == 0)
    return fail(context, "the call is secsort_group(value [, options [, sort_key ...]])");
  const char *text =
      argument_text(session, argc > GROUP_OPTIONS ? argv[GROUP_OPTIONS] : NULL, NULL);
  if (!text) return false;
  aggregator->options_text = text_cell(text, strlen(text));
  size_t sort_key_count = argc > GROUP_SORT_KEYS ? (size_t)argc - GROUP_SORT_KEYS : 0;
  Plan *plan = &aggregator->plan;
  if (!options_parse(context, USE_GROUP, text, strlen(text), &aggregator->options) ||
      !plan_group(context, &aggregator->options, sort_key_count, utf16, plan) ||
      !use_host_collations(session, &plan->shape))
    return false;
  context_configure(context, &aggregator->options.run);
  aggregator->cells = arena_zeroed(context, &session->arena, plan->shape.width * sizeof(Cell));
  return aggregator->cells && (aggregator->frame = frame_new(context, &plan->shape, &plan->listing,
                                                             aggregator->options.file.notation));
}

/* For a group's first row. NULL if SQLite ran out of memory; any other failure is in the
 * aggregator. */
static Aggregator *aggregator_for_group(sqlite3_context *call, int argc, sqlite3_value **argv,
                                        bool utf16) {
  Aggregator *aggregator = sqlite3_get_auxdata(call, GROUP_VALUE);
  Cell text = options_argument(argc, argv);
  if (aggregator && !aggregator->in_group && aggregator_has_options(aggregator, &text)) {
    aggregator->in_group = true;
    return aggregator;
  }
  aggregator = module_allocate(sizeof *aggregator);
  if (!aggregator) return NULL;
  aggregator->in_group = true;
  session_open(&aggregator->session, sqlite3_context_db_handle(call));
  if (aggregator_prepare(aggregator, argc, argv, utf16)) {
    aggregator->waiting = true;
    sqlite3_set_auxdata(call, GROUP_VALUE, aggregator, aggregator_stop_waiting);
  }
  return aggregator;
}

ALWAYS_INLINE bool aggregator_add(Aggregator *aggregator, int argc, sqlite3_value **argv) {
  if (!cell_from_value(argv[GROUP_VALUE], aggregator->cells))
    return session_out_of_memory(&aggregator->session);
  for (int i = GROUP_SORT_KEYS; i < argc; i++)
    if (!cell_from_value(argv[i], &aggregator->cells[1 + i - GROUP_SORT_KEYS]))
      return session_out_of_memory(&aggregator->session);
  context_enter(&aggregator->session.context);
  return frame_add(aggregator->frame, aggregator->cells);
}

ALWAYS_INLINE void group_step_in(sqlite3_context *call, int argc, sqlite3_value **argv,
                                 bool utf16) {
  Aggregator **held = sqlite3_aggregate_context(call, sizeof(Aggregator *));
  if (held && !*held) {
    *held = aggregator_for_group(call, argc, argv, utf16);
  } else if (held && argc > GROUP_OPTIONS) {
    Cell text = options_argument(argc, argv);
    if (!aggregator_has_options(*held, &text))
      fail(&(*held)->session.context,
           "the options of secsort_group differ between rows of one group; a sort key is the third "
           "argument: secsort_group(value, '', sort_key)");
  }
  if (!held || !*held)
    sqlite3_result_error_nomem(call);
  else if (failed(&(*held)->session.context) || !aggregator_add(*held, argc, argv))
    session_report_to_call(&(*held)->session, call);
}

static void group_step(sqlite3_context *call, int argc, sqlite3_value **argv) {
  group_step_in(call, argc, argv, false);
}

static void group_step_utf16(sqlite3_context *call, int argc, sqlite3_value **argv) {
  group_step_in(call, argc, argv, true);
}

/* NULL if the group has had no row. */
static Aggregator *aggregator_of_group(sqlite3_context *call) {
  Aggregator **held = sqlite3_aggregate_context(call, 0);
  if (held && *held) context_enter(&(*held)->session.context);
  return held ? *held : NULL;
}

static void group_inverse(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  Aggregator *aggregator = aggregator_of_group(call);
  if (aggregator && !frame_remove_oldest(aggregator->frame))
    session_report_to_call(&aggregator->session, call);
}

static void return_list(sqlite3_context *call, Aggregator *aggregator, bool final) {
  Cell list;
  if (failed(&aggregator->session.context) || !frame_list(aggregator->frame, final, &list)) {
    session_report_to_call(&aggregator->session, call);
    return;
  }
  result_cell(call, &list);
  if (aggregator->plan.listing.format == FORMAT_JSON) sqlite3_result_subtype(call, SUBTYPE_JSON);
}

static void group_value(sqlite3_context *call) {
  Aggregator *aggregator = aggregator_of_group(call);
  if (aggregator) return_list(call, aggregator, false);
}

/* SQLite also calls this to clean up after an error. */
static void group_final(sqlite3_context *call) {
  Aggregator *aggregator = aggregator_of_group(call);
  if (!aggregator) return;
  return_list(call, aggregator, true);
  if (aggregator->waiting) frame_clear(aggregator->frame);
  aggregator->in_group = false;
  aggregator_free_if_unheld(aggregator);
}

const Function group_function = {
    .step = group_step, .inverse = group_inverse, .value = group_value, .final = group_final};
const Function group_function_utf16 = {
    .step = group_step_utf16, .inverse = group_inverse, .value = group_value, .final = group_final};
