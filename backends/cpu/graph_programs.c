/* The row programs that read no values. */
#include "team.h"

#include "shared/graph_programs.h"

LR_GRAPH_PROGRAMS(DEFINE_PROGRAM)

const lr_graph_programs lr_cpu_graph_programs = {LR_GRAPH_PROGRAMS(LIST_PROGRAM)};
