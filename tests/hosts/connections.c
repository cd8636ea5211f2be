/* connections SETUP SQL...: many connections run each SQL at once, while another thread now and
 * then interrupts half of them. Every run that ends must give what a lone connection gives. */
#include "host.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum { CONNECTIONS = 8, ROUNDS = 4, QUERIES_MAX = 32 };

static char **queries;
static int query_count;
static uint64_t right_digests[QUERIES_MAX];
static atomic_int working = CONNECTIONS, wrong;

typedef struct {
  sqlite3 *db;
  pthread_t thread;
  int number;
} Client;

static bool gets_interrupted(const Client *client) { return client->number % 2; }

static void *run_queries(void *argument) {
  const Client *client = argument;
  for (int turn = 0; turn < ROUNDS * query_count; turn++) {
    int query = (turn + client->number) % query_count;
    uint64_t digest;
    int code = run_sql(client->db, queries[query], &digest);
    const char *message = sqlite3_errmsg(client->db);
    if (code == SQLITE_OK ? digest == right_digests[query]
                          : gets_interrupted(client) && strstr(message, "interrupted"))
      continue;
    printf("%s: %s\n", queries[query], code == SQLITE_OK ? "another result" : message);
    wrong++;
  }
  working--;
  return NULL;
}

int main(int argc, char **argv) {
  if (argc < 3 || argc - 2 > QUERIES_MAX) return 2;
  queries = argv + 2;
  query_count = argc - 2;
  Client clients[CONNECTIONS];
  for (int i = 0; i < CONNECTIONS; i++)
    clients[i] = (Client){.db = open_connection(argv[1]), .number = i};
  for (int i = 0; i < query_count; i++)
    wrong += run_sql(clients[0].db, queries[i], &right_digests[i]) != SQLITE_OK;

  for (int i = 0; i < CONNECTIONS; i++)
    if (pthread_create(&clients[i].thread, NULL, run_queries, &clients[i]) != 0) return 2;
  for (int turn = 0; working > 0; turn++) {
    const Client *client = &clients[turn % CONNECTIONS];
    if (gets_interrupted(client)) sqlite3_interrupt(client->db);
    usleep(2000);
  }
  for (int i = 0; i < CONNECTIONS; i++) {
    pthread_join(clients[i].thread, NULL);
    wrong += sqlite3_close(clients[i].db) != SQLITE_OK;
  }
  printf("%d wrong\n", wrong);
  return wrong > 0;
}
