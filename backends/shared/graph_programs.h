/* The row programs that read no values. */
#include "shared/words.h"

#include "shared/graph/import.h"
#include "shared/graph/independent_set.h"
#include "shared/graph/lists.h"
