/* All that other areas know of a direct plan beyond its public calls. */
#ifndef LR_DIRECT_OWNER_H
#define LR_DIRECT_OWNER_H

#include <linrail/direct.h>

const linrail_context *lr_direct_owner(const linrail_direct *plan);

#endif
