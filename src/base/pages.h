/* Huge pages for large arrays, which a context can pass from one array to the next. The system
 * clears every page that it hands out, and an analysis would otherwise pay for that at each of its
 * levels. */
#ifndef LR_BASE_PAGES_H
#define LR_BASE_PAGES_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    LR_HUGE_PAGE = 2 << 20,
    LR_MOST_SPARE_RUNS = 128
};

typedef struct lr_page_run {
    char *start;
    size_t bytes;
} lr_page_run;

/* Spare pages are given up before as many fresh ones are taken, so they never raise the peak. */
typedef struct lr_spare_pages {
    pthread_mutex_t lock;
    bool is_open;
    int count;
    lr_page_run runs[LR_MOST_SPARE_RUNS];
} lr_spare_pages;

/* Pages are kept only between these two calls, which one thread makes while no other works. */
void lr_open_spares(lr_spare_pages *spares);
void lr_close_spares(lr_spare_pages *spares);

/* For a multiple of LR_HUGE_PAGE bytes. Safe from any thread; NULL if the system refuses. */
void *lr_take_pages(lr_spare_pages *spares, size_t bytes);
void lr_return_pages(lr_spare_pages *spares, void *start, size_t bytes);

#endif
