/* The lifetime of handles. R finalizes in any order, so each counts its users. */
#include "handle.h"

#include <stdlib.h>

#include "entries.h"

static int holds;
static handle *released;

static void destroy_object(handle *self) {
    switch (self->kind) {
    case DIRECT:
        linrail_direct_destroy(self->direct);
        break;
    case TRIANGULAR:
        linrail_triangular_destroy(self->triangular);
        break;
    case KRYLOV:
        linrail_krylov_destroy(self->krylov);
        break;
    case QR:
        linrail_qr_destroy(self->qr);
        break;
    case PCA:
        linrail_pca_destroy(self->pca);
        break;
    case KNN:
        linrail_knn_destroy(self->knn);
        break;
    case CELLS:
        linrail_cells_destroy(self->cells);
        break;
    case GRAPH:
        break;
    case DEVICE:
        linrail_context_destroy(self->context);
        break;
    }
}

static void drop_user(handle *self) {
    if (!self || --self->users > 0)
        return;
    if (self->delivered.offsets)
        linrail_sparse_free(self->context, &self->delivered);
    destroy_object(self);
    drop_user(self->preconditioner);
    drop_user(self->device);
    free(self);
}

void hold_releases(void) {
    holds++;
}

void resume_releases(void) {
    holds--;
    while (holds == 0 && released) {
        handle *self = released;
        released = self->next_released;
        drop_user(self);
    }
}

static void release(SEXP pointer) {
    handle *self = R_ExternalPtrAddr(pointer);
    if (!self)
        return;
    R_ClearExternalPtr(pointer);
    hold_releases();
    self->next_released = released;
    released = self;
    resume_releases();
}

static SEXP pointer_tag(void) {
    return Rf_install("linrail_handle");
}

SEXP field_of(SEXP owner, const char *name) {
    if (TYPEOF(owner) != ENVSXP)
        refuse("this is not a plan or a device of Linrail's");
    return Rf_eval(Rf_install(name), owner);
}

handle *new_handle(SEXP owner, handle_kind kind, handle *device) {
    SEXP unwind = PROTECT(R_MakeUnwindCont());
    SEXP pointer = PROTECT(R_MakeExternalPtr(NULL, pointer_tag(), unwind));
    R_RegisterCFinalizer(pointer, release);
    Rf_defineVar(Rf_install("handle"), pointer, owner);
    handle *self = malloc(sizeof *self);
    if (!self)
        Rf_error("there is no memory for a plan");
    *self = (handle){.kind = kind,
                     .context = device ? device->context : NULL,
                     .owner = owner,
                     .unwind = unwind,
                     .users = 1,
                     .device = device,
                     .delivered = {.struct_size = sizeof self->delivered}};
    if (device)
        device->users++;
    R_SetExternalPtrAddr(pointer, self);
    UNPROTECT(2);
    return self;
}

static SEXP pointer_of(SEXP owner) {
    SEXP pointer = field_of(owner, "handle");
    if (TYPEOF(pointer) != EXTPTRSXP || R_ExternalPtrTag(pointer) != pointer_tag())
        refuse("this is not a plan or a device of Linrail's");
    return pointer;
}

handle *any_handle(SEXP owner) {
    handle *self = R_ExternalPtrAddr(pointer_of(owner));
    if (!self)
        refuse("this plan or device is closed, or was restored from a file; make it again");
    const handle *device = self->device ? self->device : self;
    if (self->is_busy || device->is_polling)
        refuse("this plan or device is in the middle of another call");
    self->owner = owner;
    return self;
}

handle *handle_of(SEXP owner, handle_kind kind) {
    handle *self = any_handle(owner);
    if (self->kind != kind)
        refuse("this is the wrong kind of plan");
    return self;
}

SEXP is_open(SEXP owner) {
    return Rf_ScalarLogical(R_ExternalPtrAddr(pointer_of(owner)) != NULL);
}

SEXP close_handle(SEXP owner) {
    SEXP pointer = pointer_of(owner);
    const handle *self = R_ExternalPtrAddr(pointer);
    if (self && self->is_busy)
        refuse("a plan cannot be closed in the middle of its own call");
    release(pointer);
    return R_NilValue;
}
