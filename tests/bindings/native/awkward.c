// That these compile, after the headers whose macros they could meet, is the test.
#include <assert.h>
#include <complex.h>
#include <errno.h>
#include <inttypes.h>
#include <iso646.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <threads.h>

#include "awkward.h"
#include "blending.h"
#include "clashing.h"
#include "everything.h"
#include "market.h"

static_assert(SYSTEM_MAX == 7 && SYSTEM_LEAST == INT64_MIN, "constants keep their values");
