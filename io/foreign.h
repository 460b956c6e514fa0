/* Telling what a file is when it is none of the formats that can be read. */
#ifndef LR_IO_FOREIGN_H
#define LR_IO_FOREIGN_H

#include "text.h"

/* Refuses archives and other binary formats, by their signatures. */
linrail_status lr_refuse_foreign_bytes(lr_task *task, const lr_bytes *bytes);

/* For text without a banner: refuses what must not be taken for a table. */
linrail_status lr_refuse_foreign_text(lr_task *task, lr_text text);

/* The part of that which the first lines decide. */
linrail_status lr_refuse_foreign_head(lr_task *task, lr_text text);

#endif
