/* HDF5's way to a file: the descriptor that the core opened, so never a file of any other name.
 *
 * HDF5 cannot close a file after a failed write, and may then crash at exit. So it is never told:
 * the core records the failure, and later writes are dropped. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file.h"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

enum {
    PRIVATE_DRIVER_NUMBER = 411 /* 256 to 511 need no registration */
};

typedef struct driven_file {
    H5FD_t base;
    const lr_h5 *file;
    haddr_t allocated_end;
    haddr_t stored_end;
} driven_file;

int64_t lr_h5_read_at(const lr_h5 *file, int64_t offset, void *data, int64_t size) {
    int64_t done = 0;
    while (done < size) {
        ssize_t got = pread(file->access.descriptor, (char *)data + done, (size_t)(size - done),
                            offset + done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += lr_max(got, 0);
    }
    return done;
}

static H5FD_t *open_file(const char *name, unsigned flags, hid_t list, haddr_t largest) {
    (void)name;
    (void)flags;
    (void)largest;
    const lr_h5 *const *file = H5Pget_driver_info(list);
    driven_file *driven = file ? calloc(1, sizeof *driven) : NULL;
    if (!driven)
        return NULL;
    driven->file = *file;
    driven->stored_end = (haddr_t)driven->file->size;
    return &driven->base;
}

static herr_t close_file(H5FD_t *base) {
    free(base);
    return 0;
}

static herr_t list_features(const H5FD_t *base, unsigned long *flags) {
    (void)base;
    *flags = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA | H5FD_FEAT_DATA_SIEVE;
    return 0;
}

static haddr_t get_allocated_end(const H5FD_t *base, H5FD_mem_t kind) {
    (void)kind;
    return ((const driven_file *)base)->allocated_end;
}

static herr_t set_allocated_end(H5FD_t *base, H5FD_mem_t kind, haddr_t end) {
    (void)kind;
    ((driven_file *)base)->allocated_end = end;
    return 0;
}

static haddr_t get_stored_end(const H5FD_t *base, H5FD_mem_t kind) {
    (void)kind;
    return ((const driven_file *)base)->stored_end;
}

static herr_t read_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t list, haddr_t address, size_t size,
                         void *data) {
    (void)kind;
    (void)list;
    const lr_h5 *file = ((const driven_file *)base)->file;
    int64_t got = lr_h5_read_at(file, (int64_t)address, data, (int64_t)size);
    if (got < 0 ||
        (!file->access.output && (size_t)got < size && (int64_t)address + got < file->size))
        return -1;
    memset((char *)data + got, 0, size - (size_t)got);
    return 0;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t list, haddr_t address, size_t size,
                          const void *data) {
    (void)kind;
    (void)list;
    driven_file *driven = (driven_file *)base;
    const lr_hdf5_access *access = &driven->file->access;
    if (!access->output)
        return -1;
    access->core->write_at(access->output, (int64_t)address, data, (int64_t)size);
    if (address + size > driven->stored_end)
        driven->stored_end = address + size;
    return 0;
}

/* A file that ends before the space that HDF5 has allocated would count as truncated. */
static herr_t fill_to_end(H5FD_t *base, hid_t list, hbool_t is_closing) {
    (void)is_closing;
    const driven_file *driven = (driven_file *)base;
    if (!driven->file->access.output || driven->stored_end >= driven->allocated_end)
        return 0;
    return write_bytes(base, H5FD_MEM_DRAW, list, driven->allocated_end - 1, 1, "");
}

hid_t lr_h5_use_driver(hid_t list, const lr_h5 *file) {
    static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 13, 2)
        .version = H5FD_CLASS_VERSION,
        .value = PRIVATE_DRIVER_NUMBER,
#endif
        .name = "linrail",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_STRONG,
        .fapl_size = sizeof(void *),
        .open = open_file,
        .close = close_file,
        .query = list_features,
        .get_eoa = get_allocated_end,
        .set_eoa = set_allocated_end,
        .get_eof = get_stored_end,
        .read = read_bytes,
        .write = write_bytes,
        .truncate = fill_to_end,
        .fl_map = H5FD_FLMAP_DICHOTOMY
    };
    hid_t identifier = H5FDregister(&driver);
    H5Pset_driver(list, identifier, &file);
    return identifier;
}
