/* Files are copied and not mapped: a mapped file that shrinks would kill the process. */
#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "watch.h"

enum {
    SPARE_BYTES = 2,
    FIRST_CAPACITY = 1 << 16,
    BYTES_PER_RANGE = 2 << 20
};

typedef struct byte_copy {
    const lr_task *task;
    char *target;
    const char *source;
    int descriptor;
} byte_copy;

static bool copy_from_memory(void *data, lr_range *range) {
    const byte_copy *copy = data;
    memcpy(copy->target + range->begin, copy->source + range->begin,
           (size_t)(range->end - range->begin));
    return true;
}

linrail_status lr_reserve_bytes(lr_task *task, lr_bytes *bytes, int64_t capacity) {
    if (bytes->data && capacity <= bytes->capacity)
        return LINRAIL_OK;
    LR_TRY(lr_account_check(task->context, &task->context->host_memory, capacity, task->path));
    lr_bytes larger = {LR_NEW(&task->pool, char, capacity + SPARE_BYTES), bytes->size, capacity};
    if (!larger.data)
        return LINRAIL_OUT_OF_MEMORY;
    byte_copy copy = {.target = larger.data, .source = bytes->data};
    LR_TRY(lr_run_ranges(task, bytes->size, BYTES_PER_RANGE, 0, copy_from_memory, &copy));
    lr_replace_bytes(task, bytes, larger);
    return LINRAIL_OK;
}

linrail_status lr_grow_bytes(lr_task *task, lr_bytes *bytes) {
    if (bytes->size < bytes->capacity)
        return LINRAIL_OK;
    return lr_reserve_bytes(task, bytes, lr_max(2 * bytes->capacity, FIRST_CAPACITY));
}

void lr_replace_bytes(lr_task *task, lr_bytes *bytes, lr_bytes successor) {
    lr_free(task->context, bytes->data);
    *bytes = successor;
}

bool lr_bytes_match(const lr_bytes *bytes, int64_t offset, const char *signature) {
    size_t length = strlen(signature);
    return offset + (int64_t)length <= bytes->size &&
           memcmp(bytes->data + offset, signature, length) == 0;
}

static bool copy_from_file(void *data, lr_range *range) {
    const byte_copy *copy = data;
    for (int64_t offset = range->begin; offset < range->end;) {
        ssize_t got =
            pread(copy->descriptor, copy->target + offset, (size_t)(range->end - offset), offset);
        if (got == 0)
            return LR_FAULT(&range->fault, LR_NO_LINE, "the file shrank while it was being read");
        if (got < 0 && errno != EINTR) {
            lr_fail_system(copy->task, "read", errno);
            return false;
        }
        offset += lr_max(got, 0);
    }
    return true;
}

static linrail_status load_regular(lr_task *task, int descriptor, int64_t size, lr_bytes *bytes) {
    LR_TRY(lr_reserve_bytes(task, bytes, size));
    bytes->size = size;
    byte_copy copy = {.task = task, .target = bytes->data, .descriptor = descriptor};
    return lr_run_ranges(task, size, BYTES_PER_RANGE, 0.15, copy_from_file, &copy);
}

/* Never blocks for long, so that a silent pipe can be cancelled. */
static linrail_status load_stream(lr_task *task, int descriptor, lr_bytes *bytes) {
    for (lr_watch watch = {0};;) {
        LR_TRY(lr_task_poll(task));
        LR_TRY(lr_watch_stream(task, &watch, bytes));
        LR_TRY(lr_grow_bytes(task, bytes));
        struct pollfd readable = {.fd = descriptor, .events = POLLIN};
        if (poll(&readable, 1, LR_WAIT_MILLISECONDS) <= 0)
            continue;
        int64_t room = lr_min(bytes->capacity - bytes->size, BYTES_PER_RANGE);
        ssize_t got = read(descriptor, bytes->data + bytes->size, (size_t)room);
        if (got == 0)
            return LINRAIL_OK;
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return lr_fail_system(task, "read", errno);
        bytes->size += lr_max(got, 0);
    }
}

linrail_status lr_load_file(lr_task *task, lr_bytes *bytes) {
    /* Standard input may be a socket, which cannot be opened again by name. */
    bool is_standard_input = strcmp(task->path, "/dev/stdin") == 0;
    int descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(task->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return lr_fail_system(task, "open", errno);
    struct stat facts;
    bool has_size = !is_standard_input && fstat(descriptor, &facts) == 0 &&
                    S_ISREG(facts.st_mode) && facts.st_size > 0;
    linrail_status status = has_size ? load_regular(task, descriptor, facts.st_size, bytes)
                                     : load_stream(task, descriptor, bytes);
    close(descriptor);
    return status;
}
