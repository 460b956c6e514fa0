#include <stdio.h>
#include <string.h>

#include "arguments/syntax.h"
#include "arguments/values.h"
#include "process/arena.h"
#include "program.h"

enum {
    TERM_WIDTH = 28
};

void print_help_row(const char *term, const char *help) {
    if (strlen(term) > TERM_WIDTH) {
        printf("  %s\n", term);
        term = "";
    }
    while (*help) {
        int length = (int)strcspn(help, "\n");
        printf("  %-*s %.*s\n", TERM_WIDTH, term, length, help);
        help += length + (help[length] == '\n');
        term = "";
    }
}

static const char *option_term(const option *row) {
    const char *names = row->alias ? arena_format("%s, %s", row->alias, row->name) : row->name;
    const char *value = row->choices ? choice_names(row->choices) : row->placeholder;
    return value ? arena_format("%s %s", names, value) : names;
}

static void print_rows(const option *table) {
    for (const option *row = table; row->name; row++) {
        if (row->heading)
            printf("\n%s:\n", row->heading);
        print_help_row(option_term(row), row->help);
    }
}

void print_help(const syntax *form) {
    printf("Usage: %s %s %s\n\n%s\n", this_program.name, form->name, form->usage,
           form->description);
    if (form->operands->name)
        puts("\nArguments:");
    print_rows(form->operands);
    if (form->print_more_help)
        form->print_more_help();
    const option *const listed[] = {form->listed, NULL};
    const option *const *tables = form->listed ? listed : form->options;
    if (!tables[0]->heading)
        puts("\nOptions:");
    for (const option *const *table = tables; *table; table++)
        print_rows(*table);
    print_help_row("-h, --help", "print this help");
    printf("\nExamples:\n%s\n", form->examples);
}
