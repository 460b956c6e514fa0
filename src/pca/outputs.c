/* Scores in the caller's memory, as stages of a plan. */
#include "pca/model.h"

#include "slab/output.h"

linrail_status lr_download_scores(lr_journal *journal, const lr_pca *pca,
                                  const linrail_dense *scores) {
    lr_held output;
    LR_TRY(lr_import_output(journal->context, "scores", scores, pca->scores.rows,
                            pca->scores.columns, &output));
    linrail_stage stage = lr_journal_begin(journal, "download");
    return lr_journal_add(journal, stage,
                          lr_deliver(pca->device, lr_dense_of(pca->scores), &output));
}

linrail_status lr_project_to(lr_journal *journal, lr_pca *pca, lr_stream *stream,
                             const linrail_dense *scores) {
    lr_held output;
    LR_TRY(lr_import_output(journal->context, "scores", scores, stream->rows,
                            pca->result.components, &output));
    linrail_stage stage = lr_journal_begin(journal, "project");
    lr_store store = {.device = pca->device};
    lr_panel found;
    pca->flops = 0;
    linrail_status status = lr_clip_stream(pca, stream);
    if (status == LINRAIL_OK)
        status = lr_score_stream(pca, stream, "project", &store, &found);
    if (status == LINRAIL_OK)
        status = lr_deliver(pca->device, lr_dense_of(found), &output);
    lr_store_release(&store);
    stage.flops = pca->flops;
    return lr_journal_end(journal, stage, status);
}
