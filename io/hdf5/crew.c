#include "crew.h"

#include <signal.h>
#include <unistd.h>

static void *do_tasks(void *data) {
    lr_crew *crew = data;
    int hand = crew->next_hand++;
    for (int64_t task = crew->next_task++; task < crew->task_count; task = crew->next_task++)
        if (!crew->work(crew->data, hand, task))
            crew->next_task = crew->task_count;
    return NULL;
}

void lr_start_crew(lr_crew *crew, int hands, int64_t task_count, lr_crew_work *work, void *data) {
    *crew = (lr_crew){.work = work, .data = data, .task_count = task_count, .process = getpid()};
    /* The caller's signals are for the caller's threads. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    while (crew->thread_count + 1 < hands && crew->thread_count < task_count &&
           pthread_create(&crew->threads[crew->thread_count], NULL, do_tasks, crew) == 0)
        crew->thread_count++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

bool lr_finish_crew(lr_crew *crew) {
    if (crew->process != getpid())
        return false;
    do_tasks(crew);
    while (crew->thread_count > 0)
        pthread_join(crew->threads[--crew->thread_count], NULL);
    return true;
}

void lr_dismiss_crew(lr_crew *crew) {
    crew->next_task = crew->task_count;
    lr_finish_crew(crew);
}
