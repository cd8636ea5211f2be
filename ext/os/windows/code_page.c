/* Names are compared without their case and punctuation: ISO_8859-1 is iso88591. */
#include "os/windows/code_page.h"

#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name;
  unsigned number;
} code_page_names[] = {
    {"utf8", 65001},
    {"utf16le", CODE_PAGE_UTF16LE},
    {"utf16be", CODE_PAGE_UTF16BE},
    {"ucs2", CODE_PAGE_UTF16LE},
    {"ucs2le", CODE_PAGE_UTF16LE},
    {"ucs2be", CODE_PAGE_UTF16BE},
    {"utf32le", CODE_PAGE_UTF32LE},
    {"utf32be", CODE_PAGE_UTF32BE},
    {"ascii", CODE_PAGE_ASCII},
    {"usascii", CODE_PAGE_ASCII},
    {"gb18030", CODE_PAGE_GB18030},
    {"latin1", 28591},
    {"latin2", 28592},
    {"latin3", 28593},
    {"latin4", 28594},
    {"latin5", 28599},
    {"latin7", 28603},
    {"latin9", 28605},
    {"iso885911", 874},
    {"tis620", 874},
    {"macintosh", 10000},
    {"mac", 10000},
    {"macroman", 10000},
    {"maccyrillic", 10007},
    {"koi8r", 20866},
    {"koi8u", 21866},
    {"gbk", 936},
    {"gb2312", 936},
    {"euccn", 936},
    {"big5", 950},
    {"shiftjis", 932},
    {"sjis", 932},
    {"windows31j", 932},
    {"eucjp", 20932},
    {"euckr", 949},
    {"uhc", 949},
    {"johab", 1361},
};

/* A name of these families ends in a number, to which `base` is added. */
static const struct {
  const char *prefix;
  unsigned base;
} code_page_families[] = {{"cp", 0}, {"windows", 0}, {"ibm", 0}, {"ms", 0}, {"iso8859", 28590}};

static unsigned number_in_family(const char *name) {
  for (size_t i = 0; i < sizeof code_page_families / sizeof *code_page_families; i++) {
    size_t size = strlen(code_page_families[i].prefix);
    if (strncmp(name, code_page_families[i].prefix, size) != 0) continue;
    size_t digit_count = strspn(name + size, "0123456789");
    if (!digit_count || digit_count > 5 || name[size + digit_count]) return 0;
    unsigned number = code_page_families[i].base + (unsigned)atoi(name + size);
    /* The lowest numbers stand for whatever the machine is set to. */
    return number < 37 || number == 42 ? 0 : number;
  }
  return 0;
}

CodePage find_code_page(const char *encoding) {
  char name[32] = "";
  for (size_t size = 0; *encoding && size < sizeof name - 1; encoding++) {
    bool is_upper = *encoding >= 'A' && *encoding <= 'Z';
    if (!strchr("-_ ", *encoding)) name[size++] = (char)(is_upper ? *encoding | 0x20 : *encoding);
  }
  if (strcmp(name, "utf16") == 0 || strcmp(name, "unicode") == 0)
    return (CodePage){CODE_PAGE_UTF16LE, true};
  if (strcmp(name, "utf32") == 0) return (CodePage){CODE_PAGE_UTF32LE, true};
  for (size_t i = 0; i < sizeof code_page_names / sizeof *code_page_names; i++)
    if (strcmp(name, code_page_names[i].name) == 0)
      return (CodePage){.number = code_page_names[i].number};
  return (CodePage){.number = number_in_family(name)};
}
