/* The row programs on slabs and on lists of neighbors. */
#include "shared/words.h"

#define FOR_SLAB_ROW(team, entry, slab, row)                                                       \
    FOR_LANE(team, entry, lr_slab_start(slab, row), lr_slab_start(slab, (row) + 1))

#include "shared/slabs/counts.h"
#include "shared/slabs/edges.h"
#include "shared/slabs/forms.h"
