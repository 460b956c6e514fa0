/* What the core and the HDF5 plug-in know of each other. The plug-in calls the core only through
 * the table of services, and only on the thread that called it. */
#ifndef LR_IO_HDF5_SEAM_H
#define LR_IO_HDF5_SEAM_H

#include <stdbool.h>

#include <linrail/counts_io.h>

enum {
    LR_HDF5_SEAM_VERSION = 1 /* changes with anything in this file */
};

struct lr_name_store;
struct lr_output;

typedef struct lr_hdf5_services {
    void *(*allocate)(linrail_context *context, int64_t count, size_t size);
    void (*release)(linrail_context *context, const void *memory);
    int64_t (*room)(const linrail_context *context); /* bytes below the host's limit */
    int (*threads)(const linrail_context *context);
    void (*fail)(linrail_context *context, linrail_status status, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    linrail_status (*failure)(const linrail_context *context);
    void (*warn)(linrail_context *context, const char *path, const char *text);
    linrail_status (*progress)(linrail_context *context, const char *stage, double fraction);
    const char **(*new_names)(struct lr_name_store *store, int64_t count);
    const char *(*keep_name)(struct lr_name_store *store, const char *text, size_t length);
    linrail_status (*write_at)(struct lr_output *output, int64_t offset, const char *data,
                               int64_t size);
} lr_hdf5_services;

/* A file that the core has opened. All of this outlives the plug-in's use of it. */
typedef struct lr_hdf5_access {
    const lr_hdf5_services *core;
    linrail_context *context;
    const char *path;
    int descriptor;
    struct lr_name_store *store;
    struct lr_output *output; /* NULL for an input */
} lr_hdf5_access;

/* Lists in a name store. Each is NULL if the file lacks it. */
typedef struct lr_labels {
    const char **cells;
    const char **features;
    const char **ids; /* this and the rest have one item for each feature */
    const char **types;
    const char **genomes;
} lr_labels;

typedef struct lr_hdf5_counts {
    int64_t cells;
    int64_t features;
    int64_t entries;
    linrail_source source;
    lr_labels labels;
    bool is_h5ad;
    bool has_genes_of_var; /* false only for a `raw` with other genes */
} lr_hdf5_counts;

typedef enum lr_element_type {
    LR_ELEMENT_FLOAT64,
    LR_ELEMENT_FLOAT32,
    LR_ELEMENT_INT64,
    LR_ELEMENT_INT32,
    LR_ELEMENT_BOOLEAN, /* one byte */
    LR_ELEMENT_STRING,  /* a pointer to UTF-8 */
    LR_ELEMENT_DICTIONARY,
    LR_ELEMENT_CSR,  /* a group, whose three arrays are then appended */
    LR_ELEMENT_TABLE /* of no columns; `values` are the strings of its index */
} lr_element_type;

/* A part of an h5ad file. Its parent must exist. Within a table it becomes a column. */
typedef struct lr_element {
    const char *parent; /* "." for the root */
    const char *name;
    lr_element_type type;
    int rank; /* 0 to 2 */
    int64_t shape[2];
    const void *values; /* row-major */
} lr_element;

typedef struct lr_hdf5_input lr_hdf5_input;
typedef struct lr_h5 lr_hdf5_output;

/* Whatever `open` and `create` return, a handle that they set must be closed or finished. */
typedef struct lr_hdf5_plugin {
    linrail_status (*open)(const lr_hdf5_access *access, const linrail_counts_options *options,
                           lr_hdf5_input **input, lr_hdf5_counts *counts);
    void (*close)(lr_hdf5_input *input);
    /* An h5ad of the current generation: empty, or with all that the h5ad `original` has. */
    linrail_status (*create)(const lr_hdf5_access *access, lr_hdf5_input *original,
                             lr_hdf5_output **output);
    bool (*has)(lr_hdf5_output *output, const char *parent, const char *name);
    /* Takes the place of any element of that name. */
    linrail_status (*put)(lr_hdf5_output *output, const lr_element *element);
    /* Adds to an array of numbers, which the first call makes, of the type `stored`. */
    linrail_status (*append)(lr_hdf5_output *output, const lr_element *part,
                             lr_element_type stored);
    linrail_status (*finish)(lr_hdf5_output *output);
} lr_hdf5_plugin;

/* The plug-in's one symbol, linrail_hdf5_open. It gives NULL and a cause if it cannot serve. */
typedef const lr_hdf5_plugin *lr_hdf5_entry(int seam_version, char *why_not, size_t capacity);

#endif
