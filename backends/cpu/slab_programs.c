/* The row programs on slabs and on lists of neighbors. */
#include "backend/slab_programs.h"

#include "team.h"

#include "shared/slab_programs.h"

LR_SLAB_PROGRAMS(DEFINE_PROGRAM)

const lr_slab_programs lr_cpu_slab_programs = {LR_SLAB_PROGRAMS(LIST_PROGRAM)};
