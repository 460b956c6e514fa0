#include "order/minimum_degree.h"

#include <amd.h>
#include <inttypes.h>

#include "base/context.h"

enum {
    WORK_ARRAYS = 8
};

/* The slack spares AMD most compactions. */
static int64_t room_for_lists(const lr_graph *graph) {
    int64_t entries = graph->starts[graph->size];
    return entries + entries / 5 + 2 * (int64_t)graph->size;
}

bool lr_fits_minimum_degree(const lr_graph *graph) {
    return room_for_lists(graph) <= INT32_MAX;
}

linrail_status lr_minimum_degree(linrail_context *context, const lr_graph *graph, int32_t *order) {
    int64_t size = graph->size;
    int64_t entries = graph->starts[size];
    int64_t room = room_for_lists(graph);
    if (size == 0)
        return LINRAIL_OK;
    if (!lr_fits_minimum_degree(graph))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%" PRId64 " entries are too many for minimum degree; choose another "
                       "ordering",
                       entries);
    int32_t *work = lr_allocate(context, WORK_ARRAYS * size + room, sizeof *work);
    if (!work)
        return LINRAIL_OUT_OF_MEMORY;
    int32_t *starts = work;
    int32_t *lengths = work + size;
    int32_t *lists = work + WORK_ARRAYS * size;
    int32_t used = 0;
    for (int32_t vertex = 0; vertex < size; vertex++) {
        starts[vertex] = used;
        for (int64_t edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++)
            if (graph->neighbors[edge] != vertex)
                lists[used++] = graph->neighbors[edge];
        lengths[vertex] = used - starts[vertex];
    }
    amd_2(graph->size, starts, lists, lengths, (int32_t)room, used, work + 2 * size,
          work + 3 * size, order, work + 4 * size, work + 5 * size, work + 6 * size,
          work + 7 * size, NULL, NULL);
    lr_free(context, work);
    return LINRAIL_OK;
}
