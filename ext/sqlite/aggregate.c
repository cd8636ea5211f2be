/* secsort_group, as an aggregate and as a window function.
 *
 * Parsing the options and making a frame would cost more than a small group does. So one Lister
 * serves group after group, and waits between them as the call's auxiliary data, which SQLite
 * frees when the statement ends. SQLite does not notice that an aggregate's argument has changed,
 * so each row's options are compared with the text that the lister was made from. */
#include "job/frame.h"
#include "job/plan.h"
#include "sqlite/arguments.h"
#include "sqlite/functions.h"
#include "sqlite/host_collations.h"
#include "sqlite/module.h"

enum { GROUP_VALUE, GROUP_OPTIONS, GROUP_SORT_KEYS };

typedef struct {
  Frame *frame;
  Cell *cells; /* one row */
  Cell options_text;
  bool in_group, waiting; /* it is freed once neither a group nor the statement holds it */
  Options options;
  Plan plan;
  Session session;
} Lister;

static void lister_free_if_unheld(Lister *lister) {
  if (lister->in_group || lister->waiting) return;
  if (lister->frame) frame_free(lister->frame);
  options_free(&lister->session.context, &lister->options);
  session_close(&lister->session);
  sqlite3_free(lister);
}

static void lister_stop_waiting(void *lister) {
  ((Lister *)lister)->waiting = false;
  lister_free_if_unheld(lister);
}

static Cell options_argument(int argc, sqlite3_value **argv) {
  const uint8_t *text = argc > GROUP_OPTIONS ? sqlite3_value_text(argv[GROUP_OPTIONS]) : NULL;
  return text ? text_cell(text, (uint64_t)sqlite3_value_bytes(argv[GROUP_OPTIONS]))
              : text_cell("", 0);
}

static bool lister_has_options(const Lister *lister, const Cell *text) {
  return text->size == lister->options_text.size &&
         (!text->size || memcmp(text->bytes, lister->options_text.bytes, text->size) == 0);
}

static bool lister_prepare(Lister *lister, int argc, sqlite3_value **argv, bool utf16) {
  Session *session = &lister->session;
  Context *context = &session->context;
  if (argc == 0)
    return fail(context, "the call is secsort_group(value [, options [, sort_key ...]])");
  const char *text =
      argument_text(session, argc > GROUP_OPTIONS ? argv[GROUP_OPTIONS] : NULL, NULL);
  if (!text) return false;
  lister->options_text = text_cell(text, strlen(text));
  size_t sort_key_count = argc > GROUP_SORT_KEYS ? (size_t)argc - GROUP_SORT_KEYS : 0;
  Plan *plan = &lister->plan;
  if (!options_parse(context, USE_GROUP, text, strlen(text), &lister->options) ||
      !plan_group(context, &lister->options, sort_key_count, utf16, plan) ||
      !check_host_collations(session, &plan->shape))
    return false;
  context_configure(context, &lister->options.run);
  lister->cells = arena_zeroed(context, &session->arena, plan->shape.width * sizeof(Cell));
  return lister->cells && (lister->frame = frame_new(context, &plan->shape, &plan->listing));
}

/* For a group's first row. NULL if SQLite ran out of memory; any other failure is in the lister. */
static Lister *lister_for_group(sqlite3_context *call, int argc, sqlite3_value **argv, bool utf16) {
  Lister *lister = sqlite3_get_auxdata(call, GROUP_VALUE);
  Cell text = options_argument(argc, argv);
  if (lister && !lister->in_group && lister_has_options(lister, &text)) {
    lister->in_group = true;
    return lister;
  }
  lister = module_allocate(sizeof *lister);
  if (!lister) return NULL;
  lister->in_group = true;
  session_open(&lister->session, sqlite3_context_db_handle(call));
  if (lister_prepare(lister, argc, argv, utf16)) {
    lister->waiting = true;
    sqlite3_set_auxdata(call, GROUP_VALUE, lister, lister_stop_waiting);
  }
  return lister;
}

ALWAYS_INLINE bool lister_add(Lister *lister, int argc, sqlite3_value **argv) {
  if (!cell_from_value(argv[GROUP_VALUE], lister->cells))
    return session_out_of_memory(&lister->session);
  for (int i = GROUP_SORT_KEYS; i < argc; i++)
    if (!cell_from_value(argv[i], &lister->cells[1 + i - GROUP_SORT_KEYS]))
      return session_out_of_memory(&lister->session);
  context_enter(&lister->session.context);
  return frame_add(lister->frame, lister->cells);
}

ALWAYS_INLINE void group_step_in(sqlite3_context *call, int argc, sqlite3_value **argv,
                                 bool utf16) {
  Lister **held = sqlite3_aggregate_context(call, sizeof(Lister *));
  if (held && !*held) {
    *held = lister_for_group(call, argc, argv, utf16);
  } else if (held && argc > GROUP_OPTIONS) {
    Cell text = options_argument(argc, argv);
    if (!lister_has_options(*held, &text))
      fail(&(*held)->session.context,
           "the options of secsort_group differ between rows of one group; a sort key is the third "
           "argument: secsort_group(value, '', sort_key)");
  }
  if (!held || !*held)
    sqlite3_result_error_nomem(call);
  else if (failed(&(*held)->session.context) || !lister_add(*held, argc, argv))
    session_report_to_call(&(*held)->session, call);
}

static void group_step(sqlite3_context *call, int argc, sqlite3_value **argv) {
  group_step_in(call, argc, argv, false);
}

static void group_step_utf16(sqlite3_context *call, int argc, sqlite3_value **argv) {
  group_step_in(call, argc, argv, true);
}

/* NULL if the group has had no row. */
static Lister *lister_of_group(sqlite3_context *call) {
  Lister **held = sqlite3_aggregate_context(call, 0);
  if (held && *held) context_enter(&(*held)->session.context);
  return held ? *held : NULL;
}

static void group_inverse(sqlite3_context *call, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  Lister *lister = lister_of_group(call);
  if (lister && !frame_remove_oldest(lister->frame)) session_report_to_call(&lister->session, call);
}

static void return_list(sqlite3_context *call, Lister *lister, bool final) {
  Cell list;
  if (failed(&lister->session.context) || !frame_list(lister->frame, final, &list)) {
    session_report_to_call(&lister->session, call);
    return;
  }
  result_cell(call, &list);
  if (lister->plan.listing.format == FORMAT_JSON) sqlite3_result_subtype(call, SUBTYPE_JSON);
}

static void group_value(sqlite3_context *call) {
  Lister *lister = lister_of_group(call);
  if (lister) return_list(call, lister, false);
}

/* SQLite also calls this to clean up after an error. */
static void group_final(sqlite3_context *call) {
  Lister *lister = lister_of_group(call);
  if (!lister) return;
  return_list(call, lister, true);
  if (lister->waiting) frame_clear(lister->frame);
  lister->in_group = false;
  lister_free_if_unheld(lister);
}

const Function group_function = {
    .step = group_step, .inverse = group_inverse, .value = group_value, .final = group_final};
const Function group_function_utf16 = {
    .step = group_step_utf16, .inverse = group_inverse, .value = group_value, .final = group_final};
