#include "base/pages.h"

#include <stdint.h>
#include <sys/mman.h>

void lr_open_spares(lr_spare_pages *spares) {
    pthread_mutex_init(&spares->lock, NULL);
    spares->is_open = true;
}

static void remove_run(lr_spare_pages *spares, int index) {
    spares->runs[index] = spares->runs[--spares->count];
}

static void give_up(lr_spare_pages *spares, size_t bytes) {
    while (spares->count > 0 && bytes > 0) {
        lr_page_run *run = &spares->runs[spares->count - 1];
        size_t part = run->bytes < bytes ? run->bytes : bytes;
        run->bytes -= part;
        bytes -= part;
        munmap(run->start + run->bytes, part);
        spares->count -= run->bytes == 0;
    }
}

void lr_close_spares(lr_spare_pages *spares) {
    give_up(spares, SIZE_MAX);
    spares->is_open = false;
    pthread_mutex_destroy(&spares->lock);
}

/* From the shortest run that is long enough. */
static char *take_spare(lr_spare_pages *spares, size_t bytes) {
    lr_page_run *best = NULL;
    for (lr_page_run *run = spares->runs; run < spares->runs + spares->count; run++)
        if (run->bytes >= bytes && (!best || run->bytes < best->bytes))
            best = run;
    if (!best) {
        give_up(spares, bytes);
        return NULL;
    }
    char *start = best->start;
    *best = (lr_page_run){start + bytes, best->bytes - bytes};
    if (best->bytes == 0)
        remove_run(spares, (int)(best - spares->runs));
    return start;
}

static char *map_pages(size_t bytes) {
    char *mapped = mmap(NULL, bytes + LR_HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)mapped % LR_HUGE_PAGE;
    if (before > 0)
        munmap(mapped, before);
    munmap(mapped + before + bytes, LR_HUGE_PAGE - before);
    return mapped + before;
}

void *lr_take_pages(lr_spare_pages *spares, size_t bytes) {
    pthread_mutex_lock(&spares->lock);
    char *start = take_spare(spares, bytes);
    pthread_mutex_unlock(&spares->lock);
    return start ? start : map_pages(bytes);
}

/* Joins the run to any that it touches. */
static bool keep(lr_spare_pages *spares, lr_page_run *joined) {
    for (int index = spares->count - 1; index >= 0; index--) {
        lr_page_run run = spares->runs[index];
        bool precedes = run.start + run.bytes == joined->start;
        if (!precedes && joined->start + joined->bytes != run.start)
            continue;
        *joined = (lr_page_run){precedes ? run.start : joined->start, run.bytes + joined->bytes};
        remove_run(spares, index);
    }
    if (spares->count == LR_MOST_SPARE_RUNS)
        return false;
    spares->runs[spares->count++] = *joined;
    return true;
}

void lr_return_pages(lr_spare_pages *spares, void *start, size_t bytes) {
    lr_page_run run = {start, bytes};
    bool is_kept = false;
    if (spares->is_open) {
        pthread_mutex_lock(&spares->lock);
        is_kept = keep(spares, &run);
        pthread_mutex_unlock(&spares->lock);
    }
    if (!is_kept)
        munmap(run.start, run.bytes);
}
