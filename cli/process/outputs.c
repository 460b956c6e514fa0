#include "process/outputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/arena.h"
#include "process/failure.h"

typedef struct output {
    struct output *next;
    const char *path;   /* as the user gave it */
    const char *target; /* with links resolved; NULL for a device or a pipe, which has no draft */
    const char *folder; /* of the draft, while it exists */
    const char *draft;
} output;

typedef struct input {
    struct input *next;
    const char *path;
    const char *heir; /* the one output that may replace it */
    struct stat facts;
} input;

static output *outputs;
static input *inputs;

/* Guards the list and the folders against the watchdog. Nothing is allocated under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static linrail_status cannot_write(const char *path, int error) {
    return FAIL(LINRAIL_IO_ERROR, "cannot write %s: %s", path, strerror(error));
}

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *sibling(const char *path, const char *name) {
    return arena_format("%.*s%s", (int)(file_name(path) - path), path, name);
}

/* The name may be a link to a file that does not exist yet, which realpath would not follow. */
static linrail_status locate_new_file(output *file, const char *path) {
    char link[PATH_MAX] = "";
    if (readlink(path, link, sizeof link - 1) > 0)
        return locate_new_file(file, *link == '/' ? link : sibling(path, link));
    char folder[PATH_MAX];
    if (!realpath(sibling(path, "."), folder))
        return cannot_write(file->path, errno);
    file->target = arena_format("%s/%s", folder, file_name(path));
    return LINRAIL_OK;
}

/* Such a name leads to a regular file if the shell redirects to one, which must stay in place. */
static bool names_descriptor(const char *path) {
    return strstr(path, "/dev/std") == path || strstr(path, "/dev/fd/") == path ||
           strstr(path, "/proc/self/fd/") == path;
}

static linrail_status locate(output *file) {
    struct stat existing;
    if (stat(file->path, &existing) != 0)
        return errno == ENOENT ? locate_new_file(file, file->path)
                               : cannot_write(file->path, errno);
    if (S_ISDIR(existing.st_mode))
        return cannot_write(file->path, EISDIR);
    if (access(file->path, W_OK) != 0)
        return cannot_write(file->path, errno);
    if (!S_ISREG(existing.st_mode) || names_descriptor(file->path))
        return LINRAIL_OK;
    char target[PATH_MAX];
    if (!realpath(file->path, target))
        return cannot_write(file->path, errno);
    file->target = arena_copy(target);
    return LINRAIL_OK;
}

static linrail_status create_folder(output *file) {
    char *folder = arena_format("%s", sibling(file->target, ".linrail-XXXXXX"));
    pthread_mutex_lock(&lock);
    file->folder = mkdtemp(folder);
    int error = errno;
    pthread_mutex_unlock(&lock);
    return file->folder ? LINRAIL_OK : cannot_write(file->path, error);
}

static void remove_folder(output *file) {
    DIR *folder = file->folder ? opendir(file->folder) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(file->folder);
    file->folder = NULL;
}

void outputs_spare(const char *path) {
    input *file = arena_allocate(1, sizeof *file);
    *file = (input){.next = inputs, .path = path};
    if (stat(path, &file->facts) == 0 && S_ISREG(file->facts.st_mode))
        inputs = file;
}

void outputs_let_replace(const char *heir, const char *spared) {
    for (input *file = inputs; file; file = file->next)
        if (file->path == spared)
            file->heir = heir;
}

/* Files are compared, since links give one file many names. */
static linrail_status refuse_input(const char *path) {
    struct stat existing;
    if (stat(path, &existing) != 0)
        return LINRAIL_OK;
    for (const input *file = inputs; file; file = file->next)
        if (file->heir != path && file->facts.st_dev == existing.st_dev &&
            file->facts.st_ino == existing.st_ino)
            return FAIL(LINRAIL_INVALID_INPUT,
                        "the output %s would overwrite the input %s; give it another name", path,
                        file->path);
    return LINRAIL_OK;
}

linrail_status outputs_declare_as(const char *path, output_kind kind) {
    if (!path)
        return LINRAIL_OK;
    TRY(refuse_input(path));
    TRY(check_output_name(path, kind));
    output *file = arena_allocate(1, sizeof *file);
    file->path = path;
    TRY(locate(file));
    if (!file->target)
        return LINRAIL_OK;
    for (const output *other = outputs; other; other = other->next)
        if (strcmp(other->target, file->target) == 0)
            return FAIL(LINRAIL_INVALID_INPUT, "%s is named as two outputs; rename one", path);
    pthread_mutex_lock(&lock);
    file->next = outputs;
    outputs = file;
    pthread_mutex_unlock(&lock);
    /* Only a trial: a process that is killed during its work should leave nothing behind. */
    linrail_status status = create_folder(file);
    outputs_discard();
    return status;
}

linrail_status outputs_declare(const char *path) {
    return outputs_declare_as(path, OUTPUT_DENSE);
}

linrail_status outputs_draft(const char *path, const char **draft) {
    *draft = path;
    for (output *file = outputs; file; file = file->next) {
        if (strcmp(file->path, path) != 0)
            continue;
        TRY(create_folder(file));
        file->draft = arena_format("%s/%s", file->folder, file_name(path));
        *draft = file->draft;
    }
    return LINRAIL_OK;
}

linrail_status outputs_print(const char *path, void (*print)(FILE *file, const void *content),
                             const void *content) {
    const char *draft = NULL;
    TRY(outputs_draft(path, &draft));
    FILE *file = fopen(draft, "ae");
    if (!file)
        return cannot_write(path, errno);
    print(file, content);
    bool is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole ? LINRAIL_OK : cannot_write(path, errno);
}

const char *outputs_rename_drafts_in(const char *message) {
    for (const output *file = outputs; file; file = file->next) {
        const char *found = file->draft ? strstr(message, file->draft) : NULL;
        if (found)
            message = arena_format("%.*s%s%s", (int)(found - message), message, file->path,
                                   found + strlen(file->draft));
    }
    return message;
}

/* Only root may give a file away, and some file systems have no modes: neither is a failure. */
static linrail_status seal_replacement(const output *file, const struct stat *existing) {
    int descriptor = open(file->draft, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_write(file->path, errno);
    (void)!fchown(descriptor, (uid_t)-1, existing->st_gid);
    fchmod(descriptor, existing->st_mode & ACCESSPERMS);
    (void)!fchown(descriptor, existing->st_uid, (gid_t)-1);
    int error = fdatasync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    return error ? cannot_write(file->path, error) : LINRAIL_OK;
}

linrail_status outputs_seal(void) {
    struct stat existing;
    for (const output *file = outputs; file; file = file->next)
        if (file->draft && stat(file->target, &existing) == 0)
            TRY(seal_replacement(file, &existing));
    return LINRAIL_OK;
}

linrail_status outputs_commit(void) {
    for (const output *file = outputs; file; file = file->next)
        if (file->draft && rename(file->draft, file->target) != 0)
            return cannot_write(file->path, errno);
    return LINRAIL_OK;
}

void outputs_discard(void) {
    pthread_mutex_lock(&lock);
    for (output *file = outputs; file; file = file->next)
        remove_folder(file);
    pthread_mutex_unlock(&lock);
}
