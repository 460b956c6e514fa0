/* The row programs for one scalar type. */
#include "shared/words.h"

#include "shared/values/aggregates.h"
#include "shared/values/copies.h"
#include "shared/values/dense_inverse.h"
#include "shared/values/diagonal.h"
#include "shared/values/fsai.h"
#include "shared/values/incomplete.h"
#include "shared/values/prolongator.h"
