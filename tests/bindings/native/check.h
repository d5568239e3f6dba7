#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include <sendtable.h>

static inline void check(bool holds, const char *condition, const char *file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: %s (last error: %s)\n", file, line, condition, sendtable_last_error());
    abort();
  }
}

#define CHECK(...) check((bool)(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define OK(call) CHECK((call) == SENDTABLE_STATUS_OK)

#endif
