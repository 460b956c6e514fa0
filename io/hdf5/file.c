#include "file.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/utf8.h"
#include "filters.h"

/* The lock guards HDF5, which may have been built without one, and the variables below it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static H5E_auto2_t callers_handler;
static void *callers_data;
static char trouble[LR_H5_TEXT_CAPACITY];

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void release_lock(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void hold_lock_across_forks(void) {
    pthread_atfork(take_lock, release_lock, release_lock);
}

/* The innermost error names the cause, unless it is of a search for a filter's plug-in. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *data) {
    (void)depth;
    (void)data;
    if (!*trouble && error->desc && error->maj_num != H5E_PLUGIN)
        snprintf(trouble, sizeof trouble, "%.*s", (int)strcspn(error->desc, "\n"), error->desc);
    return 0;
}

static herr_t note_trouble(hid_t stack, void *data) {
    H5Ewalk2(stack, H5E_WALK_UPWARD, note_cause, data);
    if (!*trouble)
        snprintf(trouble, sizeof trouble, "no cause is given");
    return 0;
}

void lr_h5_enter(void) {
    take_lock();
    lr_h5_forgive();
    if (H5Eget_auto2(H5E_DEFAULT, &callers_handler, &callers_data) < 0)
        callers_handler = NULL;
    H5Eset_auto2(H5E_DEFAULT, note_trouble, NULL);
}

void lr_h5_leave(void) {
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, callers_handler, callers_data);
    release_lock();
}

const char *lr_h5_trouble(void) {
    return trouble;
}

void lr_h5_forgive(void) {
    *trouble = '\0';
}

static void remove_handler(void) {
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    release_lock();
}

/* A damaged file can make HDF5 leak, of which it complains at exit if it has an error handler. This
 * is registered after HDF5's own ending, and so runs before it. */
static void silence_ending(void) {
    static bool is_registered;
    if (!is_registered)
        is_registered = atexit(remove_handler) == 0;
}

lr_h5_name lr_h5_printable(const char *text) {
    lr_h5_name result = {""};
    char *end = result.text;
    while (*text && end + sizeof "\\xff" <= result.text + sizeof result.text) {
        lr_character next = lr_next_character(text, SIZE_MAX);
        if (next.length == 0 || lr_is_control(next.code)) {
            end += snprintf(end, sizeof "\\xff", "\\x%02x", (unsigned char)*text++);
        } else {
            end = mempcpy(end, text, next.length);
            text += next.length;
        }
    }
    return result;
}

linrail_status lr_h5_check(const lr_h5 *file, const char *name) {
    const lr_hdf5_access *access = &file->access;
    if (*trouble)
        silence_ending();
    if (*trouble && access->output)
        access->core->fail(access->context, LINRAIL_IO_ERROR,
                           "cannot write %s: HDF5 failed on %s: %s", access->path,
                           lr_h5_printable(name).text, lr_h5_printable(trouble).text);
    else if (*trouble)
        access->core->fail(access->context, LINRAIL_INVALID_INPUT,
                           "%s: %s is damaged, or stored in a way that this HDF5 cannot read: %s",
                           access->path, lr_h5_printable(name).text, lr_h5_printable(trouble).text);
    return access->core->failure(access->context);
}

void lr_h5_record_refusal(const lr_h5 *file, const char *format, ...) {
    char cause[2 * LR_H5_TEXT_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    file->access.core->fail(file->access.context, LINRAIL_INVALID_INPUT, "%s: %s",
                            file->access.path, lr_h5_printable(cause).text);
}

void lr_h5_drop(hid_t *identifier) {
    if (*identifier > 0)
        H5Idec_ref(*identifier);
    *identifier = H5I_INVALID_HID;
}

static herr_t refuse_link(const char *parent_file, const char *parent_group, const char *child_file,
                          const char *child_object, unsigned *flags, hid_t list, void *data) {
    (void)parent_file;
    (void)parent_group;
    (void)child_file;
    (void)child_object;
    (void)flags;
    (void)list;
    (void)data;
    if (!*trouble)
        snprintf(trouble, sizeof trouble, "it is a link to another file, which is not followed");
    return -1;
}

static linrail_status open_input(lr_h5 *file, hid_t list) {
    struct stat facts;
    file->size = fstat(file->access.descriptor, &facts) == 0 ? facts.st_size : 0;
    file->root = H5Fopen(file->access.path, H5F_ACC_RDONLY, list);
    if (strstr(trouble, "truncated"))
        return LR_H5_REFUSE(
            file, "the file is truncated after %" PRId64 " bytes; copy or download it again",
            file->size);
    return lr_h5_check(file, "the file");
}

linrail_status lr_h5_open(const lr_hdf5_access *access, lr_h5 *file) {
    *file = (lr_h5){.access = *access};
    lr_register_lzf();
    file->link_access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_cb(file->link_access, refuse_link, NULL);
    LR_SCOPED list = H5Pcreate(H5P_FILE_ACCESS);
    file->driver = lr_h5_use_driver(list, file);
    H5Pset_fclose_degree(list, H5F_CLOSE_STRONG);
    /* No cache of chunks: none is read twice, and H5Ocopy overruns a buffer on finding one there.
     */
    H5Pset_cache(list, 0, 0, 0, 1);
    LR_TRY(lr_h5_check(file, "the file"));
    if (!access->output)
        return open_input(file, list);
    /* The format of 1.8 has room for a long list of columns. */
    H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
    file->root = H5Fcreate(access->path, H5F_ACC_TRUNC, H5P_DEFAULT, list);
    return lr_h5_check(file, "the file");
}

void lr_h5_close(lr_h5 *file) {
    lr_h5_drop(&file->root);
    lr_h5_drop(&file->link_access);
    lr_h5_drop(&file->driver);
}
