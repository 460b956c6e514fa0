/* The row programs that read no values. */
#include "team.cuh"

namespace {

#include "shared/graph_programs.h"

#define LIST_PROGRAM(name, job_type) launch_program<job_type, name>,

const lr_graph_programs PROGRAMS = {LR_GRAPH_PROGRAMS(LIST_PROGRAM)};

} // namespace

void install_graph_programs(lr_device *device) {
    device->graph_programs = &PROGRAMS;
}
