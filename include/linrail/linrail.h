/* Linrail: linear algebra on GPUs and CPUs. This header includes all the others but mpi.h.
 *
 * Every job has a plan, linrail_JOB, and the same calls around its own:
 *   linrail_JOB_create and _destroy     from a context and a linrail_JOB_options
 *   linrail_JOB_get_result              its figures, as a linrail_JOB_result
 *   linrail_JOB_report                  those, and its device, stages and warnings
 * The last two leave the context's message as it is, so they can follow a failure.
 *
 * Every job also runs in one call on a context: linrail_solve, linrail_trisolve, linrail_iterate,
 * linrail_qr_r, linrail_principal_components, linrail_nearest_neighbors and linrail_embed_cells.
 * Their `options` and `result` may be NULL, and their warnings go to the context's report. The
 * result is filled in after a failed job too, without the arrays that a plan would own. */
#ifndef LINRAIL_LINRAIL_H
#define LINRAIL_LINRAIL_H

#include <linrail/cells.h>
#include <linrail/context.h>
#include <linrail/counts_io.h>
#include <linrail/direct.h>
#include <linrail/io.h>
#include <linrail/knn.h>
#include <linrail/krylov.h>
#include <linrail/matrix.h>
#include <linrail/order.h>
#include <linrail/pca.h>
#include <linrail/qr.h>
#include <linrail/report.h>
#include <linrail/source.h>
#include <linrail/triangular.h>

#endif
