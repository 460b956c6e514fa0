/* Output files, replaced together and only by a run that succeeds.
 *
 * Each is drafted in a hidden folder beside its place. There it can keep its name, which selects
 * its format, and whatever an interrupted writer leaves is easy to remove. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include <stdio.h>

#include "process/formats.h"

/* Names an input that no output declared from here on may replace. */
void outputs_spare(const char *path);

/* Makes an exception for one pair of arguments, which are known by their addresses: the same name
 * may stand in another role too. Accepts NULL. */
void outputs_let_replace(const char *heir, const char *spared);

/* Declares an output, and fails now, before any long work, if it could not be written, or if its
 * name misstates its format. Does nothing if `path` is NULL. */
linrail_status outputs_declare_as(const char *path, output_kind kind);

/* The same for a dense matrix, of values or of indices. */
linrail_status outputs_declare(const char *path);

/* Gives the name under which to write a declared output. */
linrail_status outputs_draft(const char *path, const char **draft);

/* Drafts a declared output with `print`. */
linrail_status outputs_print(const char *path, void (*print)(FILE *file, const void *content),
                             const void *content);

/* `message` with the outputs' own names in place of their drafts'. */
const char *outputs_rename_drafts_in(const char *message);

/* Gives each draft that replaces a file that file's owner and mode, and waits for the disk. */
linrail_status outputs_seal(void);

/* Moves the sealed drafts into place. */
linrail_status outputs_commit(void);

/* Removes the drafts that remain. Safe from any thread. */
void outputs_discard(void);

#endif
