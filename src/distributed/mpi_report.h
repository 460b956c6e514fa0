/* Every rank's copy of rank 0's report, with each rank's own figures beside it. */
#ifndef LR_DISTRIBUTED_MPI_REPORT_H
#define LR_DISTRIBUTED_MPI_REPORT_H

#include "direct/plan.h"
#include "distributed/team.h"

enum {
    LR_WORD_CAPACITY = 40,
    LR_RANK_FIGURES = 5
};

typedef char lr_word[LR_WORD_CAPACITY];

/* A report as it travels: its pointers are stale, and an empty text stands for NULL. */
typedef struct lr_flat_report {
    lr_plan_state state;
    linrail_direct_result result;
    lr_word device;
    lr_word precision;
    char device_reason[LR_REASON_CAPACITY];
    lr_ledger ledger;
    lr_word stage_names[LR_MAX_STAGES];
    lr_word stage_devices[LR_MAX_STAGES];
    int32_t top_count; /* these figures come first, and then each group's members in turn */
    int32_t figure_count;
    linrail_figure figures[LR_MAX_FIGURES];
    lr_word figure_names[LR_MAX_FIGURES];
    lr_word figure_texts[LR_MAX_FIGURES];
} lr_flat_report;

typedef struct lr_rank_record {
    lr_word device;
    double flops;
    int64_t peak_host_bytes;
    int64_t peak_device_bytes;
    int64_t bytes_sent;
} lr_rank_record;

typedef struct lr_shared_report {
    linrail_status status;
    char message[LR_MESSAGE_CAPACITY];
    lr_flat_report flat;
    lr_rank_record *records;

    /* What a linrail_report points to. */
    const linrail_figure *flat_list[LR_MAX_FIGURES];
    const linrail_figure *top_list[LR_MAX_FIGURES + 1];
    linrail_figure ranks;
    struct lr_rank_figures *rank_figures;
    const linrail_figure **rank_list;
} lr_shared_report;

/* Not collective. A failure shows in the pool. */
void lr_shared_report_allocate(lr_shared_report *report, lr_pool *pool, int ranks);

/* Collective. Rank 0 gives its plan, and each rank its record and the agreed status. */
void lr_share_report(lr_shared_report *report, lr_team *team, linrail_direct *direct,
                     const lr_rank_record *record, linrail_status status);

void lr_set_word(lr_word word, const char *text);

#endif
