/* An idle aggregator serves only the call that it was made for, in the same statement: its plan
 * depends on how that call is written, and on the connection's collations at the time. */
#include "sqlite/functions/aggregator.h"

#include "base/sizes.h"
#include "sqlite/functions/ordered_call.h"
#include "sqlite/host/arguments.h"
#include "sqlite/host/collator.h"
#include "sqlite/host/module.h"

/* What may be kept once no statement is running: aggregators, and bytes in each. */
enum { IDLE_AGGREGATORS_MAX = 8, IDLE_AGGREGATOR_SIZE_MAX = MB };

enum { GROUPS_IN_A_RUN = 4 };

static void aggregator_free(Aggregator *aggregator) {
  frame_free(aggregator->frame);
  options_free(&aggregator->session.context, &aggregator->options);
  session_close(&aggregator->session);
  module_release(aggregator);
}

/* Returns the one that `link` pointed to. */
static Aggregator *unlink_aggregator(Aggregator **link) {
  Aggregator *aggregator = *link;
  *link = aggregator->next_idle;
  return aggregator;
}

void idle_aggregators_drop(Connection *connection) {
  while (connection->idle_aggregators)
    aggregator_free(unlink_aggregator(&connection->idle_aggregators));
}

/* Makes room for one more. A running statement keeps all of its own, however many calls it has. */
static void trim_idle_aggregators(Connection *connection) {
  size_t kept = 0;
  for (Aggregator **link = &connection->idle_aggregators; *link;) {
    if (++kept < IDLE_AGGREGATORS_MAX || running_call_goes_on(&(*link)->running, connection->db))
      link = &(*link)->next_idle;
    else
      aggregator_free(unlink_aggregator(link));
  }
}

/* Where the values would sort by themselves, an ORDER BY in the call takes the place of that.
 * SQLite has then put the rows in order, and they are left so. */
static bool follow_order_by(Aggregator *aggregator, int argc, const char *text) {
  Options *options = &aggregator->options;
  bool keeps_input_order = options->orders.given && !options->orders.count;
  bool is_ordered = false;
  if (argc > GROUP_SORT_KEYS || keeps_input_order) return true;
  if (!find_order_by(&aggregator->session, argc, text, &is_ordered)) return false;
  if (!is_ordered) return true;
  if (options->orders.given || options->descending || options->collation)
    return fail(
        &aggregator->session.context,
        "secsort_group has both ORDER BY and desc, collate= or order=; put them in the ORDER BY, "
        "or write secsort_group(value, 'desc', sort_key)");
  options->orders.given = true;
  return true;
}

static bool aggregator_prepare(Aggregator *aggregator, int argc, sqlite3_value **argv, bool utf16) {
  Session *session = &aggregator->session;
  Context *context = &session->context;
  Options *options = &aggregator->options;
  Plan *plan = &aggregator->plan;
  if (argc == 0)
    return fail(context, "the call is secsort_group(value [, options [, sort_key ...]])");
  const char *text =
      argument_text(session, argc > GROUP_OPTIONS ? argv[GROUP_OPTIONS] : NULL, NULL);
  if (!text) return false;
  aggregator->options_text = text_cell(text, strlen(text));
  size_t sort_key_count = argc > GROUP_SORT_KEYS ? (size_t)argc - GROUP_SORT_KEYS : 0;
  if (!options_parse(context, USE_GROUP, text, strlen(text), options)) return false;
  if (!follow_order_by(aggregator, argc, text)) return false;
  if (!plan_group(context, options, sort_key_count, utf16, plan)) return false;
  if (!use_host_collations(session, &plan->shape)) return false;
  context_configure(context, &options->run);
  aggregator->cells = arena_zeroed(context, &session->arena, plan->shape.width * sizeof(Cell));
  if (!aggregator->cells) return false;
  aggregator->frame = frame_new(context, &plan->shape, &plan->listing, options->file.notation);
  return aggregator->frame != NULL;
}

/* NULL if none is idle that this call can use. */
static Aggregator *take_idle_aggregator(Connection *connection, sqlite3_context *call, int argc,
                                        sqlite3_value **argv) {
  Aggregator **link = &connection->idle_aggregators;
  while (*link && !running_call_matches(&(*link)->running, call, argv)) link = &(*link)->next_idle;
  if (!*link) return NULL;
  Aggregator *aggregator = unlink_aggregator(link);
  if (running_call_goes_on(&aggregator->running, aggregator->session.db) &&
      aggregator_has_options(aggregator, argc, argv)) {
    session_read_settings(&aggregator->session);
    return aggregator;
  }
  aggregator_free(aggregator);
  return NULL;
}

Aggregator *aggregator_take(sqlite3_context *call, int argc, sqlite3_value **argv, bool utf16) {
  Connection *connection = sqlite3_user_data(call);
  Aggregator *aggregator = argc ? take_idle_aggregator(connection, call, argc, argv) : NULL;
  if (aggregator) return aggregator;
  trim_idle_aggregators(connection);
  aggregator = module_allocate(sizeof *aggregator);
  if (!aggregator) return NULL;
  session_open(&aggregator->session, connection->db);
  if (aggregator_prepare(aggregator, argc, argv, utf16))
    running_call_note(&aggregator->session, &aggregator->running, call, argv);
  return aggregator;
}

void aggregator_leave(sqlite3_context *call, Aggregator *aggregator) {
  Connection *connection = sqlite3_user_data(call);
  Session *session = &aggregator->session;
  Context *context = &session->context;
  if (!failed(context)) frame_clear(aggregator->frame);
  /* To prepare a comparison costs more than a few dozen do, so a run of groups keeps it. */
  bool compares = shape_needs_host(&aggregator->plan.shape);
  if (++aggregator->group_count == GROUPS_IN_A_RUN && compares)
    stats_keep_connected(connection, session);
  if (failed(context) || context->held > IDLE_AGGREGATOR_SIZE_MAX) {
    aggregator_free(aggregator);
    return;
  }
  session_rest(session, compares && connection->stats_is_connected &&
                            aggregator->group_count >= GROUPS_IN_A_RUN);
  context->process = 0; /* it has no threads or files now, so a child of fork() may use it */
  aggregator->next_idle = connection->idle_aggregators;
  connection->idle_aggregators = aggregator;
}
