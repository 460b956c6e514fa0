#include <ctype.h>
#include <string.h>

#include "arguments/spelling.h"
#include "arguments/syntax.h"
#include "process/arena.h"
#include "process/failure.h"
#include "program.h"

typedef struct given_option {
    const struct given_option *earlier;
    const void *target;
} given_option;

static const given_option *last_given;

static void remember(const option *row) {
    given_option *given = arena_allocate(1, sizeof *given);
    *given = (given_option){.earlier = last_given, .target = row->target};
    last_given = given;
}

bool was_given(const void *target) {
    for (const given_option *given = last_given; given; given = given->earlier)
        if (given->target == target)
            return true;
    return false;
}

linrail_status refuse_options(const option *table, const char *requirement) {
    for (const option *row = table; row->name; row++)
        if (was_given(row->target))
            return FAIL(LINRAIL_INVALID_INPUT, "%s applies only with %s", row->name, requirement);
    return LINRAIL_OK;
}

bool has_flag(char *const *arguments, const char *flag) {
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, flag) == 0)
            return true;
    return false;
}

/* A negative number is a bad value rather than an unknown option. */
static bool is_option(const char *argument) {
    return argument[0] == '-' && argument[1] && !isdigit((unsigned char)argument[1]);
}

static linrail_status find_option(const syntax *form, const char *name, const option **found) {
    guess meant = {.typed = name};
    guess_consider(&meant, "--help");
    for (const option *const *table = form->options; *table; table++) {
        for (const option *row = *table; row->name; row++) {
            *found = row;
            if (strcmp(row->name, name) == 0 || (row->alias && strcmp(row->alias, name) == 0))
                return LINRAIL_OK;
            guess_consider(&meant, row->name);
        }
    }
    return FAIL(
        LINRAIL_INVALID_INPUT, "%s has no option '%s'; %s", form->name, name,
        guess_hint(&meant, arena_format("see '%s %s --help'", this_program.name, form->name)));
}

/* Parses the option at `*next`, and moves on to its value if that is an argument of its own. */
static linrail_status parse_option(const syntax *form, char *const **next) {
    const char *argument = **next;
    int name_length = (int)strcspn(argument, "=");
    const char *value = argument[name_length] ? argument + name_length + 1 : NULL;
    const option *row = NULL;
    TRY(find_option(form, arena_format("%.*s", name_length, argument), &row));
    remember(row);
    if (!row->parse) {
        *(bool *)row->target = true;
        return value ? FAIL(LINRAIL_INVALID_INPUT, "%s takes no value", row->name) : LINRAIL_OK;
    }
    const char *following = (*next)[1];
    if (!value && following && !is_option(following)) {
        value = following;
        ++*next;
    }
    if (!value || !*value)
        return FAIL(LINRAIL_INVALID_INPUT, "%s needs a value; see '%s %s --help'", row->name,
                    this_program.name, form->name);
    return row->parse(row, value);
}

static linrail_status refuse_operands(const syntax *form, const char *problem) {
    return FAIL(LINRAIL_INVALID_INPUT, "%s; usage: %s %s %s", problem, this_program.name,
                form->name, form->usage);
}

linrail_status parse_arguments(const syntax *form, char *const *arguments) {
    const option *operand = form->operands;
    bool takes_options = true;
    for (char *const *next = arguments; *next; next++) {
        if (takes_options && strcmp(*next, "--") == 0) {
            takes_options = false;
        } else if (takes_options && is_option(*next)) {
            TRY(parse_option(form, &next));
        } else if (operand->name) {
            TRY(operand->parse(operand, *next));
            operand++;
        } else {
            return refuse_operands(form, arena_format("'%s' is one argument too many", *next));
        }
    }
    if (operand->is_required)
        return refuse_operands(form, arena_format("%s is missing", operand->name));
    return LINRAIL_OK;
}
