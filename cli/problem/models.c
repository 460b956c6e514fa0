#include "problem/models.h"

#include <math.h>
#include <stdlib.h>

static void put(row_builder *builder, int64_t column, double complex value) {
    if (value == 0 || (column > builder->row && !builder->kind->is_general))
        return;
    builder->indices[builder->entries] = (int32_t)column;
    scalar_store(builder->values, builder->scalar, builder->entries++, value);
}

/* The grid point `step` away from `place`, or -1 beyond the boundary. */
static int64_t neighbor(const int64_t place[3], const int step[3], const int64_t extent[3]) {
    int64_t point = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t coordinate = place[axis] + step[axis];
        if (coordinate < 0 || coordinate >= extent[axis])
            return -1;
        point = point * extent[axis] + coordinate;
    }
    return point;
}

static void put_stencil(row_builder *builder, stencil *weight, int unknowns, int64_t row) {
    int64_t size = builder->size;
    int dimensions = builder->kind->dimensions;
    int64_t extent[3] = {dimensions > 2 ? size : 1, dimensions > 1 ? size : 1, size};
    int64_t point = row / unknowns;
    int64_t place[3] = {point / size / extent[1], point / size % extent[1], point % size};
    for (int direction = 0; direction < 27; direction++) {
        coupling link = {.step = {direction / 9 - 1, direction / 3 % 3 - 1, direction % 3 - 1},
                         .own = (int)(row % unknowns)};
        int64_t near = neighbor(place, link.step, extent);
        for (; link.other < unknowns && near >= 0; link.other++)
            put(builder, near * unknowns + link.other, weight(&link));
    }
}

static int distance(const int step[3]) {
    return abs(step[0]) + abs(step[1]) + abs(step[2]);
}

/* A stencil that reaches along the axes only. */
static double complex star(const int step[3], double below, double complex center, double above) {
    if (distance(step) != 1)
        return distance(step) == 0 ? center : 0;
    return step[0] + step[1] + step[2] < 0 ? below : above;
}

static double complex laplacian_1d(const coupling *link) {
    return star(link->step, -1, 2, -1);
}

static double complex laplacian_2d(const coupling *link) {
    return star(link->step, -1, 4, -1);
}

static double complex laplacian_3d(const coupling *link) {
    return star(link->step, -1, 6, -1);
}

static double complex convection(const coupling *link) {
    return star(link->step, -1.6, 6, -0.4);
}

static double complex helmholtz(const coupling *link) {
    const double wavenumber = 2 * M_PI / 10;
    double complex center = 4 - wavenumber * wavenumber * (1 + 0.01 * I);
    return star(link->step, -1, center, -1);
}

static double complex hex27(const coupling *link) {
    return distance(link->step) == 0 ? 26 : -1;
}

/* The integral of one trilinear hat function's derivative along axis i times another's along j. */
static double derivative_pair(const int step[3], int i, int j) {
    double product = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (axis == i && axis == j)
            product *= step[axis] == 0 ? 2 : -1;
        else if (axis == i)
            product *= -0.5 * step[axis];
        else if (axis == j)
            product *= 0.5 * step[axis];
        else
            product *= step[axis] == 0 ? 4.0 / 6 : 1.0 / 6;
    }
    return product;
}

static double complex elasticity(const coupling *link) {
    const double lambda = 1.5;
    const double mu = 1;
    double trace = 0;
    for (int axis = 0; axis < 3 && link->own == link->other; axis++)
        trace += derivative_pair(link->step, axis, axis);
    return lambda * derivative_pair(link->step, link->own, link->other) +
           mu * derivative_pair(link->step, link->other, link->own) + mu * trace;
}

/* The lower triangle of [I 0 K; 0 I/100 -I; K -I 0], with K the Laplacian. */
static void fill_kkt(row_builder *builder) {
    int64_t points = builder->size * builder->size;
    int64_t row = builder->row;
    if (row < 2 * points) {
        put(builder, row, row < points ? 1 : 1e-2);
        return;
    }
    put_stencil(builder, laplacian_2d, 1, row - 2 * points);
    put(builder, row - points, -1);
}

/* Ones, with a diagonal entry that outweighs them. */
static void fill_dense(row_builder *builder) {
    for (int64_t column = 0; column < builder->row; column++)
        put(builder, column, 1);
    put(builder, builder->row, (double)builder->size + 1);
}

static void fill_arrow(row_builder *builder) {
    if (builder->row == builder->size - 1)
        fill_dense(builder);
    else
        put(builder, builder->row, 2);
}

const model models[] = {
    {"lap2d", "5-point Laplacian on SIZE^2 points", 2, 1, 3, .weight = laplacian_2d},
    {"lap3d", "7-point Laplacian on SIZE^3 points", 3, 1, 4, .weight = laplacian_3d},
    {"hex27", "27-point stencil on SIZE^3 points", 3, 1, 14, .weight = hex27},
    {"elasticity", "clamped cube of SIZE^3 nodes, 3 unknowns each", 3, 3, 41, .weight = elasticity},
    {"tridiagonal", "1-D Laplacian of SIZE rows", 1, 1, 2, .weight = laplacian_1d},
    {"arrow", "diagonal, with a full last row and column", 1, 1, 2, .fill_row = fill_arrow},
    {"dense", "full matrix of SIZE rows", 1, 1, 0, .fill_row = fill_dense},
    {"kkt", "2-D Poisson control; symmetric indefinite", 2, 3, 3, .fill_row = fill_kkt},
    {"convection", "3-D convection-diffusion; unsymmetric", 3, 1, 7, .is_general = true,
     .weight = convection},
    {"helmholtz", "2-D damped Helmholtz; complex symmetric", 2, 1, 3, .is_complex = true,
     .weight = helmholtz},
    {0},
};

double model_rows(const model *kind, int64_t size) {
    return kind->unknowns * pow((double)size, kind->dimensions);
}

double model_entries(const model *kind, int64_t size) {
    double rows = model_rows(kind, size);
    return rows * (kind->row_entries > 0 ? kind->row_entries : (rows + 1) / 2);
}

void model_fill_row(row_builder *builder) {
    const model *kind = builder->kind;
    if (kind->weight)
        put_stencil(builder, kind->weight, kind->unknowns, builder->row);
    else
        kind->fill_row(builder);
}
