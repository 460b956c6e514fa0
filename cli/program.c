/* Finds the subcommand, or answers --help and --version. */
#include "program.h"

#include <stdio.h>
#include <string.h>

#include "arguments/common.h"
#include "arguments/spelling.h"
#include "command.h"
#include "process/arena.h"
#include "process/ending.h"
#include "process/failure.h"

static const char *see_help(void) {
    return arena_format("see '%s --help'", this_program.name);
}

static void print_overview(void) {
    printf("Usage: %s COMMAND [ARGUMENTS] [OPTIONS]\n\n%s\n\nCommands:\n", this_program.name,
           this_program.summary);
    for (const command *const *row = this_program.commands; *row; row++)
        print_help_row((*row)->form.name, (*row)->form.summary);
    puts("\nOptions:");
    print_help_row("-h, --help", "print this help; after a command, its own");
    print_help_row("--version", "print the version");
    puts("\nExit codes:\n"
         "  0 success, 1 no accurate answer, 2 bad input, usage or output,\n"
         "  3 memory or device, 130 cancelled\n\n"
         "Examples:");
    puts(this_program.examples);
}

static const command *find_command(const char *name) {
    for (const command *const *row = this_program.commands; name && *row; row++)
        if (strcmp((*row)->form.name, name) == 0)
            return *row;
    return NULL;
}

static linrail_status refuse_command(const char *name) {
    guess meant = {.typed = name};
    guess_consider(&meant, "--help");
    guess_consider(&meant, "--version");
    for (const command *const *row = this_program.commands; *row; row++)
        guess_consider(&meant, (*row)->form.name);
    const char *advice = *name == '-' ? "the command comes before its options" : see_help();
    return FAIL(LINRAIL_INVALID_INPUT, "'%s' is not a command of %s %s; %s", name,
                this_program.title, linrail_version(), guess_hint(&meant, advice));
}

/* Answers a request for help or for the version, if there is one. No arguments ask for help. */
static bool answer_question(char *const *arguments) {
    bool starts_with_help = arguments[0] && strcmp(arguments[0], "help") == 0;
    if (!arguments[0] || starts_with_help || has_flag(arguments, "--help") ||
        has_flag(arguments, "-h")) {
        const command *topic = find_command(arguments[starts_with_help]);
        if (topic)
            print_help(&topic->form);
        else
            print_overview();
        return true;
    }
    if (!has_flag(arguments, "--version"))
        return false;
    printf("%s %s\n", this_program.name, linrail_version());
    return true;
}

static int run_command(char *const *arguments) {
    common.json = has_flag(arguments, "--json");
    ending_watch(common.json);
    job work = {0};
    const command *subcommand = find_command(arguments[0]);
    linrail_status status =
        subcommand ? job_run(&work, subcommand, arguments + 1) : refuse_command(arguments[0]);
    return job_finish(&work, status);
}

int program_run(int argc, char **argv) {
    char *const *arguments = argv + (argc > 0);
    int code = answer_question(arguments) ? 0 : run_command(arguments);
    arena_release();
    return code;
}
