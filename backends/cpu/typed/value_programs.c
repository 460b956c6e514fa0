/* The row programs that read values. */
#include "typed/words.h"

#include "shared/value_programs.h"

LR_VALUE_PROGRAMS(DEFINE_PROGRAM)

const lr_value_programs TYPED(lr_cpu_value_programs) = {LR_VALUE_PROGRAMS(LIST_PROGRAM)};
