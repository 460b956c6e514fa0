/* Finds the name that a mistyped word most likely meant. */
#ifndef CLI_SPELLING_H
#define CLI_SPELLING_H

typedef struct guess {
    const char *typed;
    const char *best; /* NULL while no name is close */
    int distance;
} guess;

void guess_consider(guess *self, const char *name);

/* "did you mean 'NAME'?" if a name was close, and else `otherwise`. */
const char *guess_hint(const guess *self, const char *otherwise);

#endif
