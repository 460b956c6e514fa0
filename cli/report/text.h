/* Names from files and from the command line, shown so that they stay text. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdio.h>

/* Bytes that are not UTF-8, or that a terminal would obey or XML forbids, become \xNN. Characters
 * in `markup` become XML's references. It takes no memory. */
void print_as_text(FILE *file, const char *text, const char *markup);

#endif
