/* Model problems, each described by how it fills one row. */
#ifndef CLI_MODELS_H
#define CLI_MODELS_H

#include "problem/scalars.h"

/* Collects a CSR matrix's entries. It drops zeros, and the upper triangle if it is symmetric. */
typedef struct row_builder {
    const struct model *kind;
    int64_t size;
    int64_t row;
    int64_t entries;
    int32_t *indices;
    void *values;
    linrail_scalar scalar;
} row_builder;

/* Joins unknown `own` of a grid point to unknown `other` of the point `step` away. */
typedef struct coupling {
    int step[3]; /* -1, 0 or 1 along each axis; the last axis varies fastest */
    int own;
    int other;
} coupling;

typedef double complex stencil(const coupling *link);

/* A matrix of unknowns * size^dimensions rows. */
typedef struct model {
    const char *name;
    const char *help;
    int dimensions;
    int unknowns;
    int row_entries; /* bounds the mean of the stored rows; 0 for a full triangle */
    bool is_general;
    bool is_complex;
    stencil *weight;                        /* a problem on a grid has this, */
    void (*fill_row)(row_builder *builder); /* and any other this */
} model;

/* Ends with a row of zeros. */
extern const model models[];

double model_rows(const model *kind, int64_t size);

/* At least as many as the matrix stores. */
double model_entries(const model *kind, int64_t size);

/* Appends the entries of the builder's row, in order. */
void model_fill_row(row_builder *builder);

#endif
