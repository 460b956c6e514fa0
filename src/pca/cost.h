/* What a fit costs, from the matrix's size alone. */
#ifndef LR_PCA_COST_H
#define LR_PCA_COST_H

#include "backend/choice.h"

enum {
    LR_MOST_GRAM_COLUMNS = 8192 /* that `auto` takes */
};

typedef struct lr_pca_size {
    double rows;
    double columns;
    double entries;
} lr_pca_size;

/* What a fit takes beside its stream and any Gram matrix, roughly. */
int64_t lr_pca_bytes(int64_t rows, int64_t columns, int64_t components);

/* Whether products with the rows are cheaper than with the Gram matrix: on the host, and on a GPU
 * if the rows are dense. */
bool lr_rows_beat_gram(lr_pca_size size);

/* Adds the work of finding the components. That of reading the rows is the caller's to count. */
void lr_add_pca_work(lr_job *job, lr_pca_size size, double components);

#endif
