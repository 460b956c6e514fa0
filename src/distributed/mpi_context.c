/* Contexts for ranks that share a machine's cores, memory and GPUs. */
#include <omp.h>
#include <sched.h>
#include <stdlib.h>

#include "base/machine.h"
#include "distributed/mpi_plan.h"

static const double ROUNDING_MARGIN = 1e-6;

linrail_status lr_check_communicator(linrail_context *context, MPI_Comm communicator) {
    int has_started = 0;
    int has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "MPI is not running; call MPI_Init first");
    if (has_ended)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "MPI is not running; make this call before MPI_Finalize");
    if (communicator == MPI_COMM_NULL)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    MPI_Comm_test_inter(communicator, &joins_two_groups);
    if (joins_two_groups)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the communicator is an intercommunicator; use MPI_Intercomm_merge first");
    return LINRAIL_OK;
}

lr_team lr_team_of(linrail_context *context, MPI_Comm communicator) {
    lr_team team = {.context = context, .communicator = communicator};
    MPI_Comm_rank(communicator, &team.rank);
    MPI_Comm_size(communicator, &team.size);
    return team;
}

/* With places, OpenMP has bound this thread to the first, and its mask says nothing of the rest. */
static void mark_usable_cores(int *is_usable) {
    cpu_set_t mask;
    bool is_known = sched_getaffinity(0, sizeof mask, &mask) == 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        is_usable[core] = !is_known || CPU_ISSET(core, &mask);
    int cores[CPU_SETSIZE];
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, cores);
        for (int position = 0; position < count; position++)
            is_usable[cores[position] % CPU_SETSIZE] = 1;
    }
}

/* Each core is divided among the ranks that may run on it. */
static int64_t share_of_cores(const lr_team *machine) {
    int is_usable[CPU_SETSIZE];
    int users[CPU_SETSIZE];
    mark_usable_cores(is_usable);
    MPI_Allreduce(is_usable, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine->communicator);
    double share = ROUNDING_MARGIN;
    for (int core = 0; core < CPU_SETSIZE; core++)
        share += is_usable[core] ? 1.0 / users[core] : 0;
    int64_t most = lr_min(lr_machine_cores(), lr_machine_core_quota() / machine->size);
    return lr_max(1, lr_min((int64_t)share, most));
}

/* Ranks have the same GPU if they give it the same name among the same visible devices. */
static int gpu_key(const lr_device *gpu) {
    const char *texts[] = {gpu->name, getenv("CUDA_VISIBLE_DEVICES")};
    uint32_t hash = 0;
    for (size_t text = 0; text < LR_COUNT(texts); text++)
        for (const char *next = texts[text]; next && *next; next++)
            hash = 131 * hash + (unsigned char)*next;
    return (int)(hash % INT32_MAX);
}

static void share_gpu_memory(const lr_team *machine, linrail_context *context) {
    lr_device *gpu = context && lr_gpu_is_usable(context) ? &context->devices->gpu : NULL;
    MPI_Comm sharers = MPI_COMM_NULL;
    MPI_Comm_split(machine->communicator, gpu ? gpu_key(gpu) : MPI_UNDEFINED, 0, &sharers);
    if (!gpu)
        return;
    if (context->options.device_memory_limit == 0)
        context->device_memory.limit =
            gpu->services->free_bytes(gpu) / lr_team_of(context, sharers).size;
    MPI_Comm_free(&sharers);
}

/* The GPU may only start once the index is the rank's, which no public option can say. */
static linrail_status create_on_machine(const lr_team *machine,
                                        const linrail_context_options *theirs,
                                        linrail_context **created) {
    int64_t cores = share_of_cores(machine);
    linrail_context_options options;
    if (lr_import_struct(machine->context, "options", theirs, &options, sizeof options) !=
        LINRAIL_OK)
        return linrail_context_create(theirs, created); /* fails for the same reason */
    options.struct_size = sizeof options;
    if (options.threads == 0)
        options.threads = cores;
    if (options.memory_limit == 0)
        options.memory_limit = lr_max(1, lr_machine_free_memory() / machine->size);
    bool needs_gpu = options.device == LINRAIL_DEVICE_CUDA;
    if (needs_gpu)
        options.device = LINRAIL_DEVICE_AUTO;
    LR_TRY(linrail_context_create(&options, created));
    linrail_context *context = *created;
    int64_t index = ((int64_t)options.device_index + machine->rank) % INT32_MAX;
    context->options.device_index = (int32_t)(-1 - index);
    if (!needs_gpu)
        return LINRAIL_OK;
    context->options.device = LINRAIL_DEVICE_CUDA;
    lr_device *gpu = NULL;
    return lr_require_gpu(context, &gpu);
}

static linrail_status refuse_communicator(MPI_Comm communicator, linrail_context **created) {
    LR_TRY(linrail_context_create(NULL, created));
    return lr_check_communicator(*created, communicator);
}

linrail_status linrail_mpi_context_create(MPI_Comm communicator,
                                          const linrail_context_options *options,
                                          linrail_context **created) {
    linrail_context stand_in = {0}; /* lets a rank that has no context take part */
    if (lr_check_communicator(&stand_in, communicator) != LINRAIL_OK)
        return refuse_communicator(communicator, created);
    MPI_Comm neighbors = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbors);
    lr_team machine = lr_team_of(&stand_in, neighbors);
    linrail_status status = create_on_machine(&machine, options, created);
    linrail_context *context = created ? *created : NULL;
    share_gpu_memory(&machine, context);
    MPI_Comm_free(&neighbors);
    if (!context)
        lr_record_failure(&stand_in, status, "%s",
                          created ? "there is no memory for a context"
                                  : "the address for the context is NULL");
    lr_team team = lr_team_of(context ? context : &stand_in, communicator);
    return lr_team_agree(&team, status);
}
