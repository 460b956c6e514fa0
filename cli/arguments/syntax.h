/* A subcommand's syntax as tables, from which both the parser and the help work. Each table ends
 * with a row of zeros. */
#ifndef CLI_SYNTAX_H
#define CLI_SYNTAX_H

#include <stdbool.h>

#include <linrail/context.h>

typedef struct choice {
    const char *name;
    int32_t value;
} choice;

typedef struct option option;

/* Stores `text` in the option's target, or fails with a message that names the option. */
typedef linrail_status value_parser(const option *self, const char *text);

/* An option, or an operand if it stands in a syntax's `operands`. */
struct option {
    const char *heading;     /* starts a section of the help at this row */
    const char *name;        /* "--output", or "A" for an operand */
    const char *alias;       /* "-o" */
    const char *placeholder; /* stands for the value in the help; the choices' names by default */
    const char *help;
    value_parser *parse; /* NULL for a flag, which sets a bool */
    void *target;
    const choice *choices; /* for parse_choice */
    int64_t largest;       /* for parse_count */
    bool is_required;      /* operands only */
};

enum {
    MOST_OPTION_TABLES = 9
};

typedef struct syntax {
    const char *name;
    const char *summary;
    const char *usage; /* what follows the name */
    const char *description;
    const char *examples;
    const option *operands;
    const option *options[MOST_OPTION_TABLES + 1];
    const option *listed; /* optional: the rows of the help, if some options are of no use here */
    void (*print_more_help)(void); /* optional */
} syntax;

/* Parses the NULL-terminated arguments that follow the subcommand's name. */
linrail_status parse_arguments(const syntax *form, char *const *arguments);

/* Whether the parsed arguments held the option that stores its value in `target`. */
bool was_given(const void *target);

/* Fails if they held an option of `table`, saying that it needs `requirement`. */
linrail_status refuse_options(const option *table, const char *requirement);

/* Whether `flag` stands among the arguments. It must be known even if they cannot be parsed. */
bool has_flag(char *const *arguments, const char *flag);

void print_help(const syntax *form);

/* Prints one line of a list in the help; further lines of `help` are aligned below the first. */
void print_help_row(const char *term, const char *help);

#endif
