/* An open HDF5 file, and the rules for calling HDF5.
 *
 * Every call stands between lr_h5_enter and lr_h5_leave. HDF5 takes an invalid identifier as one
 * more error, and the first error is kept, so a run of calls needs one lr_h5_check at its end. */
#ifndef LR_HDF5_FILE_H
#define LR_HDF5_FILE_H

#include <hdf5.h>
#include <inttypes.h>

#include "base/context.h" /* for LR_TRY alone */
#include "base/integers.h"
#include "hdf5_seam.h"

/* HDF5's access flags hide a check of its release that prints and aborts. The plug-in has its own.
 */
#undef H5CHECK
#define H5CHECK

enum {
    LR_H5_TEXT_CAPACITY = 400,
    LR_H5_NAME_CAPACITY = 1024
};

typedef struct lr_h5_name {
    char text[LR_H5_NAME_CAPACITY];
} lr_h5_name;

typedef struct lr_h5 {
    lr_hdf5_access access;
    int64_t size; /* of an input, in bytes */
    hid_t root;
    hid_t driver;
    hid_t link_access; /* refuses external links */
} lr_h5;

/* Takes the lock, and the place of the error handler. They do not nest. */
void lr_h5_enter(void);
void lr_h5_leave(void);

/* HDF5's words for its first error since lr_h5_enter or lr_h5_forgive, or "". */
const char *lr_h5_trouble(void);
void lr_h5_forgive(void);

/* The context's failure, after recording any trouble as one with the element `name`. */
linrail_status lr_h5_check(const lr_h5 *file, const char *name);

/* Text with names from the file, for a message: controls and malformed bytes become \xNN. */
lr_h5_name lr_h5_printable(const char *text);

void lr_h5_record_refusal(const lr_h5 *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fails with the path in front: `return LR_H5_REFUSE(file, format, ...)`. */
#define LR_H5_REFUSE(...) (lr_h5_record_refusal(__VA_ARGS__), LINRAIL_INVALID_INPUT)

/* An identifier that is closed at the end of its block, which must lie within the lock. */
#define LR_SCOPED __attribute__((cleanup(lr_h5_drop))) hid_t
void lr_h5_drop(hid_t *identifier);

/* Opens an input, or creates an output. lr_h5_close must follow, whatever the result. */
linrail_status lr_h5_open(const lr_hdf5_access *access, lr_h5 *file);
void lr_h5_close(lr_h5 *file);

/* Registers the driver through which HDF5 reaches the core's descriptor, and has `list` use it. */
hid_t lr_h5_use_driver(hid_t list, const lr_h5 *file);

/* Gives the bytes that it read, fewer only at the end of the file, or -1 with errno set. */
int64_t lr_h5_read_at(const lr_h5 *file, int64_t offset, void *data, int64_t size);

static inline void *lr_h5_allocate(const lr_h5 *file, int64_t count, size_t size) {
    return file->access.core->allocate(file->access.context, count, size);
}

static inline void lr_h5_free(const lr_h5 *file, const void *memory) {
    file->access.core->release(file->access.context, memory);
}

static inline int64_t lr_h5_room(const lr_h5 *file) {
    return file->access.core->room(file->access.context);
}

static inline linrail_status lr_h5_progress(const lr_h5 *file, double fraction) {
    return file->access.core->progress(file->access.context, "read", fraction);
}

#endif
