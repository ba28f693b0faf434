/* What the tests of the C API share. */
#ifndef PLUMBLINE_TESTS_EXPECT_H
#define PLUMBLINE_TESTS_EXPECT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <plumbline/plumbline.h>

#define EXPECT(condition) expect((condition) != 0, #condition, __LINE__)

static inline void expect(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: expected %s\n", line, condition);
  exit(1);
}

/* Frees the text. */
static inline int mentions(char* text, const char* part) {
  const int found = text != NULL && strstr(text, part) != NULL;
  if (!found) fprintf(stderr, "got: %s\n", text == NULL ? "NULL" : text);
  plumbline_text_free(text);
  return found;
}

#endif
