#include "process/ending.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "process/failure.h"
#include "process/outputs.h"
#include "process/progress.h"
#include "program.h"
#include "report/print.h"

enum {
    GRACE_NANOSECONDS = 500 * 1000 * 1000,
    UNDECIDED = -1
};

static bool reports_json;
static atomic_bool interrupted;
static sem_t interruption;

/* Recursive, since memory can run out while the report is being made. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static linrail_context *watched_context;
static int decided_code = UNDECIDED;

static void note_interruption(int signal_number) {
    (void)signal_number;
    interrupted = true;
    sem_post(&interruption);
}

static void *watchdog(void *unused) {
    (void)unused;
    while (sem_wait(&interruption) != 0)
        continue;
    pthread_mutex_lock(&lock);
    linrail_context_cancel(watched_context);
    pthread_mutex_unlock(&lock);
    struct timespec grace = {.tv_nsec = GRACE_NANOSECONDS};
    while (nanosleep(&grace, &grace) != 0 && errno == EINTR)
        continue;
    ending_abandon(LINRAIL_CANCELLED, "cancelled during a step that cannot stop early");
}

void ending_watch(bool json) {
    reports_json = json;
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is a failed write like any other */
    pthread_t thread;
    if (sem_init(&interruption, 0, 0) != 0 || pthread_create(&thread, NULL, watchdog, NULL) != 0)
        return; /* the signals' default action stops the command just as soon */
    pthread_detach(thread);
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void ending_set_context(linrail_context *context) {
    pthread_mutex_lock(&lock);
    watched_context = context;
    if (interrupted)
        linrail_context_cancel(context);
    pthread_mutex_unlock(&lock);
}

bool ending_was_interrupted(void) {
    return interrupted;
}

void ending_begin(void) {
    pthread_mutex_lock(&lock);
}

void ending_complete(int code) {
    decided_code = code;
    pthread_mutex_unlock(&lock);
}

void ending_abandon(linrail_status status, const char *message) {
    ending_begin();
    if (decided_code != UNDECIDED)
        program_exit(decided_code);
    outputs_discard();
    progress_end();
    linrail_report report = {.struct_size = sizeof report, .status = status, .message = message};
    print_diagnostics(&report);
    if (reports_json)
        print_json(&report);
    program_exit(exit_code(status));
}
