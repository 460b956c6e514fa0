/* Contexts and plans as R holds them, and the bracket around every call of the library.
 *
 * On R's side each is an environment whose `handle` is an external pointer. An entry point first
 * does all that can raise an R error, then calls the library between begin_call and end_call, and
 * returns through conclude. So R never jumps through the library's frames. */
#ifndef LINRAIL_R_HANDLE_H
#define LINRAIL_R_HANDLE_H

#define R_NO_REMAP
#include <Rinternals.h>
#include <linrail/linrail.h>
#include <stdbool.h>

/* In the order of `plan_kinds` in R/plans.R. */
typedef enum handle_kind {
    DIRECT,
    TRIANGULAR,
    KRYLOV,
    QR,
    PCA,
    KNN,
    CELLS,
    GRAPH, /* has no plan in the library, and reports through its context */
    DEVICE
} handle_kind;

typedef struct handle handle;
struct handle {
    handle_kind kind;
    linrail_context *context;
    union {
        linrail_direct *direct;
        linrail_triangular *triangular;
        linrail_krylov *krylov;
        linrail_qr *qr;
        linrail_pca *pca;
        linrail_knn *knn;
        linrail_cells *cells;
    };
    SEXP owner;  /* the environment, which is alive during any call */
    SEXP unwind; /* holds a jump of R's until the library has returned */
    int users;   /* R's pointer, and the handles that depend on this one */
    handle *next_released;

    /* Of a plan. */
    handle *device;
    handle *preconditioner;
    handle *outer; /* the plan whose callback is running this one */
    linrail_scalar scalar;
    int64_t entries;          /* of the analyzed pattern */
    linrail_dense null_space; /* the library keeps this view's address */
    linrail_sparse delivered; /* the library's arrays, until R has its copy */
    bool is_busy;
    bool is_unwinding;

    /* Of a device. */
    handle *running;
    int process;
    int threads;
    bool is_polling;
};

/* Raises an error of the class linrail_invalid_input. */
void refuse(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* The variable of a plan's or a device's environment. */
SEXP field_of(SEXP owner, const char *name);

/* Gives `owner` a handle. `device` is NULL for a device itself. */
handle *new_handle(SEXP owner, handle_kind kind, handle *device);

/* These two refuse one that is closed, restored from a file, or in the middle of a call. */
handle *any_handle(SEXP owner);
handle *handle_of(SEXP owner, handle_kind kind);

void begin_call(handle *plan);

/* Resumes any interrupt or error that a callback has met. */
void end_call(handle *plan);

/* Keeps finalizers from destroying anything while the library is at work. */
void hold_releases(void);
void resume_releases(void);

/* Runs R code from a callback of the library. False if it ended in a jump. */
bool run_guarded(handle *plan, SEXP (*work)(void *), void *data);

int poll_progress(void *device, const char *stage, double fraction);

/* Attaches the report to `value`, and signals warnings and failure. Handlers may close the plan. */
SEXP conclude(handle *plan, linrail_status status, SEXP value);

SEXP report_of(handle *plan, linrail_status status);

/* How many threads may copy results: one in a forked child, where OpenMP would hang. */
int copying_threads(handle *plan);
void note_loading_process(void);

#endif
