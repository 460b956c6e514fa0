/* Fresh memory for results. The system supplies a page at its first touch, which costs more than
 * the copy that fills it. */
#include "values.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    SMALL_PAGES_IN_A_TASK = 32
};

void ask_for_huge_pages(void *start, size_t bytes) {
    if (bytes < HUGE_PAGE)
        return;
    size_t skipped = -(uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)start + skipped, bytes - skipped, MADV_HUGEPAGE);
}

/* By every thread of a team, which goes on without waiting for the others. */
static void touch_pages(volatile char *start, size_t bytes, size_t page, size_t pages_in_a_task) {
#pragma omp for schedule(dynamic, pages_in_a_task) nowait
    for (size_t offset = 0; offset < bytes; offset += page)
        start[offset] = 0;
}

/* R aligns no array, so small pages lie on both sides of the huge ones. */
static void touch_array(span array, size_t page) {
    char *start = array.start;
    size_t before = -(uintptr_t)start % HUGE_PAGE;
    before = before < array.bytes ? before : array.bytes;
    size_t after = (array.bytes - before) % HUGE_PAGE;
    touch_pages(start + before, array.bytes - before - after, page, HUGE_PAGE / page);
    touch_pages(start, before, page, SMALL_PAGES_IN_A_TASK);
    touch_pages(start + array.bytes - after, after, page, SMALL_PAGES_IN_A_TASK);
}

void touch_arrays(const span *arrays, int count, int threads) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t bytes = 0;
    for (int array = 0; array < count; array++)
        bytes += arrays[array].bytes;
    if (threads == 1 || bytes < HUGE_PAGE || page > HUGE_PAGE)
        return;
#pragma omp parallel num_threads(threads)
    for (int array = 0; array < count; array++)
        touch_array(arrays[array], page);
}
