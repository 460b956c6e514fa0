#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    MOST_NAMES = 1000,
    NEW_FILE_MODE = 0666,
    PRIVATE_MODE = 0600,
    BYTES_PER_SYNC = 32 << 20 /* so that no single flush keeps a cancellation waiting */
};

static const char own_descriptors[] = "/proc/self/fd/";

static linrail_status fail(const lr_output *output, int error) {
    return lr_fail_system(output->task, "write", error);
}

/* Sets `path` to `name` in the folder of `neighbor`, which may be the same array. */
static bool name_beside(char path[PATH_MAX], const char *neighbor, const char *name) {
    const char *slash = strrchr(neighbor, '/');
    size_t folder_length = slash && *name != '/' ? (size_t)(slash + 1 - neighbor) : 0;
    size_t name_size = strlen(name) + 1;
    if (folder_length + name_size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(path, neighbor, folder_length);
    memcpy(path + folder_length, name, name_size);
    return true;
}

/* The descriptor that a path such as /dev/fd/1 stands for, or -1. */
static int named_descriptor(const char *path) {
    const char *const folders[] = {own_descriptors, "/dev/fd/"};
    for (size_t folder = 0; folder < LR_COUNT(folders); folder++) {
        size_t length = strlen(folders[folder]);
        if (strncmp(path, folders[folder], length) != 0)
            continue;
        char *end = NULL;
        long number = strtol(path + length, &end, 10);
        return end > path + length && !*end && number <= INT_MAX ? (int)number : -1;
    }
    return -1;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static linrail_status follow_links(lr_output *output) {
    if (!name_beside(output->target, "", output->task->path))
        return fail(output, errno);
    for (int hop = 0; hop < MOST_LINKS; hop++) {
        char link[PATH_MAX] = "";
        if (named_descriptor(output->target) >= 0 ||
            readlink(output->target, link, sizeof link - 1) < 0)
            return LINRAIL_OK;
        if (!name_beside(output->target, output->target, link))
            return fail(output, errno);
    }
    return fail(output, ELOOP);
}

/* A FIFO cannot be opened until it has a reader, for whom this waits. */
static linrail_status open_special(lr_output *output, bool is_fifo) {
    for (;;) {
        output->descriptor = open(output->target, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (output->descriptor >= 0)
            return LINRAIL_OK;
        if (!is_fifo || errno != ENXIO)
            return fail(output, errno);
        poll(NULL, 0, LR_WAIT_MILLISECONDS);
        LR_TRY(lr_task_poll(output->task));
    }
}

/* Creates the file under a temporary name, or gives one to the unnamed file that is open. */
static bool take_name(lr_output *output, const char *name, mode_t mode) {
    if (output->descriptor < 0) {
        output->descriptor = open(name, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, mode);
        return output->descriptor >= 0;
    }
    char unnamed[64];
    snprintf(unnamed, sizeof unnamed, "%s%d", own_descriptors, output->descriptor);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static linrail_status take_free_name(lr_output *output, mode_t mode) {
    for (int attempt = 0; attempt < MOST_NAMES; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".linrail-%ld-%d.tmp", (long)getpid(), attempt);
        if (name_beside(output->temporary, output->target, name) &&
            take_name(output, output->temporary, mode))
            return LINRAIL_OK;
        if (errno != EEXIST)
            break;
    }
    output->temporary[0] = '\0';
    return fail(output, errno);
}

/* An unnamed file leaves nothing behind if the process is killed. Naming it later needs /proc. */
static linrail_status open_temporary(lr_output *output, mode_t mode) {
    char folder[PATH_MAX];
    if (access(own_descriptors, X_OK) == 0 && name_beside(folder, output->target, "."))
        output->descriptor = open(folder, O_RDWR | O_CLOEXEC | O_TMPFILE, mode);
    return output->descriptor >= 0 ? LINRAIL_OK : take_free_name(output, mode);
}

static linrail_status open_replacement(lr_output *output, const struct stat *existing) {
    if (faccessat(AT_FDCWD, output->target, W_OK, AT_EACCESS) != 0)
        return fail(output, errno);
    output->is_replacing = true;
    LR_TRY(open_temporary(output, PRIVATE_MODE));
    /* Only root may give a file away, and some file systems have no modes: neither is a failure. */
    if (fchown(output->descriptor, existing->st_uid, existing->st_gid) != 0)
        (void)!fchown(output->descriptor, (uid_t)-1, existing->st_gid);
    fchmod(output->descriptor, existing->st_mode & ACCESSPERMS);
    return LINRAIL_OK;
}

/* Sharing the descriptor keeps its position, so that a shell's >> appends. */
static linrail_status share_descriptor(lr_output *output, int descriptor) {
    output->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return output->descriptor >= 0 ? LINRAIL_OK : fail(output, errno);
}

linrail_status lr_open_output(lr_task *task, lr_output *output) {
    *output = (lr_output){.task = task, .descriptor = -1};
    LR_TRY(follow_links(output));
    struct stat existing;
    if (stat(output->target, &existing) != 0)
        return errno == ENOENT ? open_temporary(output, NEW_FILE_MODE) : fail(output, errno);
    int descriptor = named_descriptor(output->target);
    output->may_block = !S_ISREG(existing.st_mode);
    output->is_direct = output->may_block || descriptor >= 0;
    if (descriptor >= 0)
        return share_descriptor(output, descriptor);
    if (output->is_direct)
        return open_special(output, S_ISFIFO(existing.st_mode));
    return open_replacement(output, &existing);
}

/* A closed pipe and a file size limit raise signals that would end the caller's process. */
static ssize_t write_without_signals(int descriptor, const char *data, size_t size) {
    sigset_t signals;
    sigset_t previous;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &previous);
    ssize_t written = write(descriptor, data, size);
    int error = errno;
    if (written < 0 && (error == EPIPE || error == EFBIG))
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = error;
    return written;
}

/* Old contents must not give way to data that a crash or a late write error could still lose. */
static linrail_status sync_replacement(lr_output *output) {
    output->unsynced_bytes = 0;
    if (output->is_replacing && fdatasync(output->descriptor) != 0 && errno != EINVAL)
        return fail(output, errno);
    return LINRAIL_OK;
}

linrail_status lr_write_output(lr_output *output, const char *data, int64_t size) {
    for (int64_t offset = 0; offset < size;) {
        LR_TRY(lr_task_poll(output->task));
        struct pollfd writable = {.fd = output->descriptor, .events = POLLOUT};
        if (output->may_block && poll(&writable, 1, LR_WAIT_MILLISECONDS) <= 0)
            continue;
        /* A pipe that is ready takes PIPE_BUF bytes without blocking. */
        int64_t portion = output->may_block ? lr_min(size - offset, PIPE_BUF) : size - offset;
        ssize_t written = write_without_signals(output->descriptor, data + offset, (size_t)portion);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return fail(output, errno);
        offset += lr_max(written, 0);
    }
    output->unsynced_bytes += size;
    return output->unsynced_bytes < BYTES_PER_SYNC ? LINRAIL_OK : sync_replacement(output);
}

linrail_status lr_write_output_at(lr_output *output, int64_t offset, const char *data,
                                  int64_t size) {
    if (lseek(output->descriptor, offset, SEEK_SET) < 0)
        return fail(output, errno);
    return lr_write_output(output, data, size);
}

static linrail_status commit(lr_output *output) {
    LR_TRY(sync_replacement(output));
    output->task->done = 1;
    LR_TRY(lr_task_poll(output->task));
    if (!output->is_direct && !output->temporary[0])
        LR_TRY(take_free_name(output, 0));
    int descriptor = output->descriptor;
    output->descriptor = -1;
    if (close(descriptor) != 0 ||
        (!output->is_direct && rename(output->temporary, output->target) != 0))
        return fail(output, errno);
    output->temporary[0] = '\0';
    return LINRAIL_OK;
}

linrail_status lr_close_output(lr_output *output, linrail_status status) {
    if (status == LINRAIL_OK)
        status = commit(output);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary[0])
        unlink(output->temporary);
    return status;
}
