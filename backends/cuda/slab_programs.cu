/* The row programs on slabs and on lists of neighbors. */
#include "team.cuh"

#include "backend/slab_programs.h"

namespace {

#include "shared/slab_programs.h"

#define LIST_PROGRAM(name, job_type) launch_program<job_type, name>,

const lr_slab_programs PROGRAMS = {LR_SLAB_PROGRAMS(LIST_PROGRAM)};

} // namespace

void install_slab_programs(lr_device *device) {
    device->slab_programs = &PROGRAMS;
}
