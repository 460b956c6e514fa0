/* The row programs that read values. */
#include "team.cuh"

namespace {

template <class scalar>
struct Programs {
#include "words.cuh"

#include "shared/value_programs.h"
};

#define LIST_PROGRAM(name, job_type) launch_program<job_type, Programs<T>::name>,

template <class T>
const lr_value_programs PROGRAMS = {LR_VALUE_PROGRAMS(LIST_PROGRAM)};

} // namespace

void install_value_programs(lr_device *device) {
    for_each_scalar([device](linrail_scalar scalar, auto zero) {
        device->value_programs[scalar] = &PROGRAMS<decltype(zero)>;
    });
}
