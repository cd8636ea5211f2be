/* The names of encodings, as iconv spells them, and Windows' numbers for them. */
#pragma once

#include <stdbool.h>

/* Windows has numbers for these, but leaves their decoding to programs. */
enum {
  CODE_PAGE_UTF16LE = 1200,
  CODE_PAGE_UTF16BE = 1201,
  CODE_PAGE_UTF32LE = 12000,
  CODE_PAGE_UTF32BE = 12001
};

enum { CODE_PAGE_ASCII = 20127, CODE_PAGE_GB18030 = 54936 };

typedef struct {
  unsigned number; /* 0 if the name is unknown */
  bool obeys_mark; /* a byte order mark may change the number to the next one */
} CodePage;

CodePage find_code_page(const char *encoding);
