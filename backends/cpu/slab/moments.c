/* Columns' moments. The slab alone decides how its rows are cut into groups, whose sums are added
 * in order. Where groups are fewer than threads, each is shared by columns, which changes no sum.
 */
#include "base/context.h"
#include "slab/kernels.h"

enum {
    MOST_GROUPS = 64,
    LEAST_GROUP_ENTRIES = 1 << 14,
    LEAST_ENTRIES_PER_SUM = 8, /* repay the clearing and adding of a group's own sums */
    SMALL_COUNTS = 64          /* the bits of a word */
};

static int64_t groups_of(const lr_slab *slab) {
    int64_t least = lr_max(LEAST_GROUP_ENTRIES, LEAST_ENTRIES_PER_SUM * slab->columns);
    int64_t groups = 1;
    while (groups < MOST_GROUPS && 2 * groups * least <= slab->entries)
        groups *= 2;
    return groups;
}

/* Groups have about equally many entries. */
static int64_t first_row_of(const lr_slab *slab, int64_t group, int64_t groups) {
    int64_t first = 0;
    for (int64_t end = slab->rows; first < end;) {
        int64_t middle = first + (end - first) / 2;
        if (lr_slab_start(slab, middle) < slab->entries * group / groups)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static int64_t sums_pitch(const lr_slab *slab) {
    return lr_round_up(slab->columns, 8); /* whole cache lines */
}

/* The first group adds to the job's own. */
static lr_moments *sums_of(const lr_moments_job *job, int64_t group) {
    return group ? (lr_moments *)job->work + (group - 1) * sums_pitch(&job->slab) : job->moments;
}

/* A row's first entry in this column or a later one. */
static int64_t entry_from(const lr_slab *slab, int64_t row, int64_t column) {
    if (!slab->starts)
        return row * slab->columns + column;
    if (column == 0 || column == slab->columns)
        return slab->starts[row + (column > 0)];
    return lr_lower_bound(slab->indices, slab->starts[row], slab->starts[row + 1], (int32_t)column);
}

/* Most of a row's counts are a few small integers, whose logarithms are taken once. */
typedef struct row_map {
    double total;
    double target_sum;
    bool takes_log;
    uint64_t known; /* a bit for each of `images` */
    double *images;
} row_map;

static inline double normalized(row_map *map, double value) {
    int count = map->takes_log && value > 0 && value < SMALL_COUNTS ? (int)value : 0;
    if (count != value)
        return lr_normalized(value, map->total, map->target_sum, map->takes_log);
    if (!(map->known >> count & 1)) {
        map->images[count] = lr_normalized(value, map->total, map->target_sum, true);
        map->known |= UINT64_C(1) << count;
    }
    return map->images[count];
}

static void add_row(const lr_moments_job *job, int64_t row, int64_t first_column,
                    int64_t end_column, lr_moments *restrict sums) {
    const lr_slab *slab = &job->slab;
    double images[SMALL_COUNTS];
    images[0] = 0;
    row_map map = {.total = job->map.totals ? job->map.totals[slab->first_row + row] : 0,
                   .target_sum = job->map.target_sum,
                   .takes_log = job->map.takes_log,
                   .known = 1,
                   .images = images};
    int64_t start = lr_slab_start(slab, row);
    int64_t end = entry_from(slab, row, end_column);
    for (int64_t entry = entry_from(slab, row, first_column); entry < end; entry++) {
        double value =
            job->map.totals ? normalized(&map, slab->values[entry]) : slab->values[entry];
        if (value == 0)
            continue;
        int64_t column = lr_slab_column(slab, start, entry);
        if (job->ceilings && value > job->ceilings[column]) {
            sums[column].clipped++;
            continue;
        }
        double shifted = job->shifts ? value - job->shifts[column] : value;
        sums[column].sum += shifted;
        sums[column].squares += shifted * shifted;
        sums[column].count++;
    }
}

static void add_group(const lr_moments_job *job, int64_t group, int64_t groups,
                      int64_t first_column, int64_t end_column) {
    lr_moments *sums = sums_of(job, group);
    if (group > 0)
        memset(sums + first_column, 0, (size_t)(end_column - first_column) * sizeof *sums);
    int64_t end = first_row_of(&job->slab, group + 1, groups);
    for (int64_t row = first_row_of(&job->slab, group, groups); row < end; row++)
        add_row(job, row, first_column, end_column, sums);
}

static void join_groups(const lr_moments_job *job, int64_t groups, int64_t column) {
    lr_moments *total = &job->moments[column];
    for (int64_t group = 1; group < groups; group++) {
        const lr_moments *part = &sums_of(job, group)[column];
        total->sum += part->sum;
        total->squares += part->squares;
        total->count += part->count;
        total->clipped += part->clipped;
    }
}

int64_t lr_cpu_moments_bytes(lr_device *device, const lr_moments_job *job) {
    (void)device;
    return (groups_of(&job->slab) - 1) * sums_pitch(&job->slab) * (int64_t)sizeof(lr_moments);
}

void lr_cpu_add_moments(lr_device *device, const lr_moments_job *job) {
    int threads = lr_threads_for(device->context, job->slab.entries, LEAST_GROUP_ENTRIES);
    int64_t columns = job->slab.columns;
    int64_t groups = groups_of(&job->slab);
    int64_t ranges = lr_min(lr_divide_up(threads, groups), lr_divide_up(columns, 64));
    int64_t joined_columns = groups > 1 ? columns : 0;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(dynamic) collapse(2)
        for (int64_t group = 0; group < groups; group++)
            for (int64_t range = 0; range < ranges; range++)
                add_group(job, group, groups, columns * range / ranges,
                          columns * (range + 1) / ranges);
#pragma omp for schedule(static) nowait
        for (int64_t column = 0; column < joined_columns; column++)
            join_groups(job, groups, column);
    }
}
