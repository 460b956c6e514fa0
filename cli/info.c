/* linrail info: the build, and the devices that it can use. */
#include "arguments/common.h"
#include "command.h"
#include "process/arena.h"
#include "process/failure.h"

static linrail_status add_device(figure_list *devices, linrail_context *context,
                                 linrail_device_kind kind) {
    linrail_device_info info = {.struct_size = sizeof info};
    TRY(linrail_context_device_info(context, kind, &info));
    figure_list facts = {0};
    figures_add_text(&facts, "description", info.description);
    figures_add_text(&facts, "libraries", info.libraries);
    figures_add_integer(&facts, kind == LINRAIL_DEVICE_CPU ? "threads" : "multiprocessors",
                        info.units);
    figures_add_integer(&facts, "total_bytes", info.memory_bytes);
    figures_add_integer(&facts, "free_bytes", info.free_bytes);
    figures_add_real(&facts, "peak_double_flops_per_second", info.double_flops);
    figures_add_real(&facts, "peak_single_flops_per_second", info.single_flops);
    if (info.bytes_per_second > 0)
        figures_add_real(&facts, "peak_bytes_per_second", info.bytes_per_second);
    figures_add_group(devices, info.name, &facts);
    return LINRAIL_OK;
}

/* A context serves one GPU, so each further one is asked through a context of its own. */
static void add_further_gpus(figure_list *devices) {
    linrail_context_options options = common.context;
    linrail_status status = LINRAIL_OK;
    while (status == LINRAIL_OK) {
        options.device_index++;
        linrail_context *context = NULL;
        status = linrail_context_create(&options, &context);
        if (status == LINRAIL_OK)
            status = add_device(devices, context, LINRAIL_DEVICE_CUDA);
        linrail_context_destroy(context);
    }
}

/* Returns why there is no GPU to add, or NULL. */
static const char *add_gpus(figure_list *devices, linrail_context *context) {
    if (common.context.device == LINRAIL_DEVICE_CPU)
        return "not looked for, because of --device cpu";
    if (add_device(devices, context, LINRAIL_DEVICE_CUDA) != LINRAIL_OK)
        return arena_copy(linrail_context_message(context));
    if (common.context.device == LINRAIL_DEVICE_AUTO)
        add_further_gpus(devices);
    return NULL;
}

static linrail_status run_info(job *work) {
    figure_list devices = {0};
    TRY(checked(work->context, add_device(&devices, work->context, LINRAIL_DEVICE_CPU)));
    const char *why_no_gpu = add_gpus(&devices, work->context);
    figure_list *figures = &work->account.figures;
    figures_add_text(figures, "version", linrail_version());
    figures_add_text(figures, "build", LINRAIL_BUILD);
    figures_add_group(figures, "devices", &devices);
    figures_add_text(figures, "why_no_gpu", why_no_gpu);
    return LINRAIL_OK;
}

static const option listed[] = {
    {.name = "--device",
     .placeholder = "auto|cpu|cuda[:N]",
     .help = "auto, the default, lists every GPU; cpu looks\nfor none, and cuda requires one"},
    {.name = "--threads", .placeholder = "N", .help = "give the CPU's peak rates for N threads"},
    {.name = "--json", .help = "print the list as one JSON object"},
    {0},
};

const command info_command = {
    .form = {.name = "info",
             .summary = "list the devices, their peak rates and the build",
             .usage = "[OPTIONS]",
             .description = "Lists the devices with their memory, nominal peak rates and libraries,"
                            " and says\nwhy if CUDA is unavailable. That is an error only with"
                            " --device cuda.",
             .examples = "  linrail info\n  linrail info --device cuda:1 --json",
             .operands = (const option[]){{0}},
             .options = {common_options},
             .listed = listed},
    .run = run_info,
};
