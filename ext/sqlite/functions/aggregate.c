/* secsort_group, as an aggregate and as a window function. */
#include "sqlite/functions/aggregator.h"
#include "sqlite/functions/functions.h"

ALWAYS_INLINE bool add_group_row(Aggregator *aggregator, int argc, sqlite3_value **argv) {
  Cell *cells = aggregator->cells;
  if (!cell_from_value(argv[GROUP_VALUE], cells))
    return session_out_of_memory(&aggregator->session);
  if (aggregator->plan.listing.format == FORMAT_JSON && cells->type == CELL_TEXT &&
      sqlite3_value_subtype(argv[GROUP_VALUE]) == SUBTYPE_JSON)
    cells->type = CELL_JSON;
  for (int i = GROUP_SORT_KEYS; i < argc; i++)
    if (!cell_from_value(argv[i], &cells[1 + i - GROUP_SORT_KEYS]))
      return session_out_of_memory(&aggregator->session);
  context_enter(&aggregator->session.context);
  return frame_add(aggregator->frame, cells);
}

ALWAYS_INLINE void group_step_in(sqlite3_context *call, int argc, sqlite3_value **argv,
                                 bool utf16) {
  Aggregator **held = sqlite3_aggregate_context(call, sizeof(Aggregator *));
  if (held && !*held) {
    *held = aggregator_take(call, argc, argv, utf16);
  } else if (held && !aggregator_has_options(*held, argc, argv)) {
    fail(&(*held)->session.context,
         "the options of secsort_group differ between rows of one group; a sort key is the third "
         "argument: secsort_group(value, '', sort_key)");
  }
  if (!held || !*held)
    sqlite3_result_error_nomem(call);
  else if (failed(&(*held)->session.context) || !add_group_row(*held, argc, argv))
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
  aggregator_leave(call, aggregator);
}

const Function group_function = {
    .step = group_step, .inverse = group_inverse, .value = group_value, .final = group_final};
const Function group_function_utf16 = {
    .step = group_step_utf16, .inverse = group_inverse, .value = group_value, .final = group_final};
