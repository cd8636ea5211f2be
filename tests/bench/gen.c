/* Benchmark input: `gen SHAPE ROWS SEED` writes one of the shapes below to standard output. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  uint64_t index, count; /* this is row `index` of `count` */
  uint64_t a, b;         /* random, below a million */
} Row;

static uint64_t state;

static uint64_t mix(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
  return z ^ (z >> 31);
}

static uint64_t below(uint64_t n) { return mix(state += 0x9e3779b97f4a7c15u) % n; }

/* A rank in [0, n) whose frequency falls as 1/rank. */
static uint64_t zipf(uint64_t n) {
  return (uint64_t)exp(log((double)n + 1) * (double)below(1u << 30) / (1u << 30)) - 1;
}

/* A random key's number, such that keys have `size` rows each on average. */
static uint64_t key_of(const Row *row, uint64_t size) { return below(row->count / size + 1); }

/* The same letters for the same id. */
static void put_letters(uint64_t id, uint64_t length) {
  uint64_t h = mix(id + 1);
  while (length--) putchar((int)('a' + (h = mix(h + 1)) % 26));
}

static void put_word(uint64_t id) { put_letters(id, 4 + mix(id + 1) % 12); }

/* The same three to five Chinese characters for the same id. */
static void put_chinese(uint64_t id) {
  uint64_t h = mix(id + 1);
  for (uint64_t length = 3 + h % 3; length--;) {
    unsigned code = (unsigned)(0x4e00 + (h = mix(h + 1)) % 0x5000);
    printf("%c%c%c", 0xe0 | code >> 12, 0x80 | (code >> 6 & 63), 0x80 | (code & 63));
  }
}

static void put_key(const Row *row) { printf("str%" PRIu64 "\t", key_of(row, 100)); }

static void put_last_number(uint64_t number) { printf("\t%" PRIu64, number); }

/* 100 integers a key. */
static void ints(const Row *row) { printf("str%" PRIu64 "\t%" PRIu64, key_of(row, 100), row->a); }

/* 100 years of temperatures. */
static void few(const Row *row) {
  printf("%" PRIu64 "\t%d", 1920 + below(100), (int)(row->a % 1000) - 400);
}

/* About two values a key. */
static void many(const Row *row) {
  printf("%016" PRIx64 "\t%" PRIu64, mix(key_of(row, 2)), row->a);
}

/* Hot keys behind a long shared prefix. */
static void skew(const Row *row) {
  uint64_t value = below(1000000000);
  printf("https://example.org/catalog/item/%" PRIu64, zipf(row->count / 10 + 1));
  put_last_number(value);
}

/* Words under each key. */
static void text(const Row *row) {
  put_key(row);
  put_word(row->a);
}

/* User, page, time. */
static void events(const Row *row) {
  uint64_t moment = 1700000000000 + below(86400000000), page = zipf(5000);
  printf("u%" PRIu64 "\t/", key_of(row, 50));
  put_word(page);
  put_last_number(moment);
}

/* Phone, up, down, total. */
static void flow(const Row *row) {
  printf("1%010" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, 3000000000 + below(6000000000),
         row->a, row->b, row->a + row->b);
}

/* Prices with two places. */
static void decimals(const Row *row) {
  put_key(row);
  printf("%" PRIu64 ".%02" PRIu64, row->a / 100, row->a % 100);
}

/* ISO 8601 times over three years. */
static void timestamps(const Row *row) {
  char spelled[32];
  time_t moment = (time_t)(1700000000 + below(100000000));
  strftime(spelled, sizeof spelled, "%Y-%m-%dT%H:%M:%SZ", gmtime(&moment));
  put_key(row);
  fputs(spelled, stdout);
}

static void uuid(const Row *row) {
  uint64_t high = mix(key_of(row, 10) + 1), low = mix(high);
  printf("%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-a%03" PRIx64 "-%012" PRIx64, high >> 32,
         high >> 16 & 0xffff, high & 0xfff, low >> 52, low & 0xffffffffffff);
  put_last_number(row->a);
}

static void chinese(const Row *row) {
  put_chinese(key_of(row, 100));
  put_last_number(row->a);
}

/* Addresses of about 60 bytes as keys. */
static void urls(const Row *row) {
  uint64_t id = key_of(row, 100);
  fputs("https://", stdout);
  put_word(id % 300);
  fputs(".example.com", stdout);
  for (uint64_t level = 1; level <= 3; level++) {
    putchar('/');
    put_word(id * 4 + level);
  }
  put_last_number(row->a);
}

/* Values of 200 bytes. */
static void wide(const Row *row) {
  put_key(row);
  put_letters(below(UINT64_MAX), 200);
}

/* Shop, product, amount. */
static void twokeys(const Row *row) {
  printf("shop%" PRIu64 "\t", key_of(row, 10000));
  put_word(below(200));
  put_last_number(row->a);
}

static void put_in_order(uint64_t place, const Row *row) {
  printf("str%08" PRIu64 "\t%" PRIu64, place / 100, place % 100 * 10000 + row->a % 10000);
}

static void sorted(const Row *row) { put_in_order(row->index, row); }

static void reversed(const Row *row) { put_in_order(row->count - 1 - row->index, row); }

static void equal(const Row *row) {
  (void)row;
  fputs("str1\t123456", stdout);
}

static void giant(const Row *row) { printf("all\t%" PRIu64, row->a); }

/* One value in a hundred is missing. */
static void na(const Row *row) {
  put_key(row);
  if (row->b % 100)
    printf("%" PRIu64, row->a);
  else
    fputs("NA", stdout);
}

/* CSV with a header, whose keys hold a comma and now and then a quote. */
static void quoted(const Row *row) {
  uint64_t id = key_of(row, 100);
  if (row->index == 0) puts("\"c1\",\"c2\"");
  putchar('"');
  put_word(id);
  printf(id % 16 ? ", unit %" PRIu64 "\"" : ", \"\"unit\"\" %" PRIu64 "\"", id);
  printf(",%" PRIu64, row->a);
}

/* CSV with a header and 20 columns: the third is a key, the twelfth a number. */
static void columns(const Row *row) {
  if (row->index == 0)
    for (int column = 1; column <= 20; column++) printf("c%d%c", column, column < 20 ? ',' : '\n');
  for (int column = 1; column <= 20; column++) {
    if (column == 3)
      printf("str%" PRIu64, key_of(row, 100));
    else if (column == 12)
      printf("%" PRIu64, row->a);
    else if (column % 2)
      put_letters(below(1000), 5);
    else
      printf("%" PRIu64, below(1000));
    if (column < 20) putchar(',');
  }
}

/* Groups of 1,000 that come in key order, their values in none. */
static void clustered(const Row *row) {
  printf("str%08" PRIu64 "\t%" PRIu64, row->index / 1000, row->a);
}

/* File names with numbers inside. */
static void versions(const Row *row) {
  put_key(row);
  printf("report%" PRIu64 "-v%" PRIu64 ".pdf", row->a % 2000, row->b % 50);
}

/* 100,000 Chinese names as values. */
static void names(const Row *row) {
  put_key(row);
  put_chinese(row->a % 100000);
}

/* db-benchmark's table for GROUP BY, with 100 values in each of its small keys, as CSV. */
static void g1(const Row *row) {
  if (row->index == 0) puts("id1,id2,id3,id4,id5,id6,v1,v2,v3");
  printf("id%03" PRIu64 ",", 1 + below(100));
  printf("id%03" PRIu64 ",", 1 + below(100));
  printf("id%010" PRIu64 ",", 1 + key_of(row, 100));
  const uint64_t ranges[] = {100, 100, row->count / 100 + 1, 5, 15};
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
    printf("%" PRIu64 ",", 1 + below(ranges[i]));
  printf("%" PRIu64 ".%06" PRIu64, row->a % 100, row->b);
}

/* 20 traffic records a phone, as CSV. */
static void calls(const Row *row) {
  if (row->index == 0) puts("phone,up,down");
  printf("1%010" PRIu64 ",%" PRIu64 ",%" PRIu64, 3000000000 + mix(key_of(row, 20)) % 6000000000,
         row->a, row->b);
}

/* ISO 8601 times over three years, with milliseconds and an offset. */
static void offsets(const Row *row) {
  char spelled[32];
  time_t moment = (time_t)(1700000000 + below(100000000));
  strftime(spelled, sizeof spelled, "%Y-%m-%dT%H:%M:%S", gmtime(&moment));
  put_key(row);
  printf("%s.%03d%+03d:00", spelled, (int)(row->a % 1000), (int)(row->b % 24) - 11);
}

static void us_dates(const Row *row) {
  put_key(row);
  printf("%d/%d/%d", 1 + (int)(row->a % 12), 1 + (int)(row->b % 28), 2000 + (int)below(30));
}

/* Dollars and cents, with a comma from a thousand on. */
static void money(const Row *row) {
  int dollars = (int)(row->a / 100), cents = (int)(row->a % 100);
  put_key(row);
  if (dollars < 1000)
    printf("$%d.%02d", dollars, cents);
  else
    printf("$%d,%03d.%02d", dollars / 1000, dollars % 1000, cents);
}

/* The events, as JSON Lines with a field that no job uses. */
static void json_events(const Row *row) {
  printf("{\"c1\":\"u%" PRIu64 "\",\"c2\":\"/", key_of(row, 50));
  put_word(zipf(5000));
  printf("\",\"c3\":%" PRIu64 ",\"status\":200}", 1700000000000 + below(86400000000));
}

/* A web log in the combined format, with 100 requests a host. */
static void web_log(const Row *row) {
  char spelled[32];
  time_t moment = (time_t)(1700000000 + row->index / 10);
  strftime(spelled, sizeof spelled, "%d/%b/%Y:%H:%M:%S", gmtime(&moment));
  int host = (int)key_of(row, 100);
  printf("10.%d.%d.%d - - [%s +0000] \"GET /", host >> 16, host >> 8 & 255, host & 255, spelled);
  put_word(zipf(5000));
  printf(" HTTP/1.1\" 200 %" PRIu64 " \"-\" \"Mozilla/5.0 (X11; Linux x86_64)\"", row->a);
}

#define SHAPE(name)                                                                                \
  { #name, name }

static const struct {
  const char *name;
  void (*put)(const Row *row);
} shapes[] = {SHAPE(ints),        SHAPE(few),      SHAPE(many),     SHAPE(skew),
              SHAPE(text),        SHAPE(events),   SHAPE(flow),     SHAPE(decimals),
              SHAPE(timestamps),  SHAPE(uuid),     SHAPE(chinese),  SHAPE(wide),
              SHAPE(twokeys),     SHAPE(sorted),   SHAPE(reversed), SHAPE(equal),
              SHAPE(giant),       SHAPE(na),       SHAPE(quoted),   SHAPE(columns),
              SHAPE(clustered),   SHAPE(versions), SHAPE(names),    SHAPE(g1),
              SHAPE(calls),       SHAPE(offsets),  SHAPE(us_dates), SHAPE(money),
              SHAPE(json_events), SHAPE(web_log),  SHAPE(urls)};

enum { SHAPE_COUNT = sizeof shapes / sizeof *shapes };

static int usage(void) {
  fputs("usage: gen SHAPE ROWS SEED\nshapes:", stderr);
  for (size_t i = 0; i < SHAPE_COUNT; i++) fprintf(stderr, " %s", shapes[i].name);
  fputc('\n', stderr);
  return 2;
}

int main(int argc, char **argv) {
  if (argc != 4) return usage();
  size_t shape = 0;
  while (shape < SHAPE_COUNT && strcmp(shapes[shape].name, argv[1]) != 0) shape++;
  if (shape == SHAPE_COUNT) return usage();

  state = mix(strtoull(argv[3], NULL, 10));
  for (Row row = {.count = strtoull(argv[2], NULL, 10)}; row.index < row.count; row.index++) {
    row.a = below(1000000);
    row.b = below(1000000);
    shapes[shape].put(&row);
    if (putchar('\n') == EOF) break;
  }
  if (fflush(stdout) == 0 && !ferror(stdout)) return 0;
  perror("gen");
  return 1;
}
