/* The Krylov methods' passes, and the steps after them, for one scalar type. A pass treats entry i
 * of its vectors. It reads before it writes, since the compiler must assume that they overlap. */
#include "shared/words.h"

#include "shared/passes/common.h"

#include "shared/passes/bicgstab.h"
#include "shared/passes/cg.h"
#include "shared/passes/gmres.h"
#include "shared/passes/minres.h"
