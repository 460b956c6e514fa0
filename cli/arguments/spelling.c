#include "arguments/spelling.h"

#include <stdbool.h>
#include <string.h>

#include "process/arena.h"

enum {
    LONGEST_NAME = 40,
    SHORTEST_ABBREVIATION = 3
};

static int smaller(int a, int b) {
    return a < b ? a : b;
}

/* Counts the letters inserted, dropped, replaced, or swapped with their neighbor. */
static int edit_distance(const char *a, const char *b) {
    int a_length = (int)strnlen(a, LONGEST_NAME);
    int b_length = (int)strnlen(b, LONGEST_NAME);
    int edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int length = 0; length <= LONGEST_NAME; length++) {
        edits[length][0] = length;
        edits[0][length] = length;
    }
    for (int i = 1; i <= a_length; i++) {
        for (int j = 1; j <= b_length; j++) {
            int fewest = edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            fewest = smaller(fewest, 1 + smaller(edits[i - 1][j], edits[i][j - 1]));
            bool is_swap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            edits[i][j] = is_swap ? smaller(fewest, 1 + edits[i - 2][j - 2]) : fewest;
        }
    }
    return edits[a_length][b_length];
}

void guess_consider(guess *self, const char *name) {
    const char *typed = self->typed + strspn(self->typed, "-");
    const char *known = name + strspn(name, "-");
    size_t length = strlen(typed);
    int distance = edit_distance(typed, known);
    bool is_abbreviation = length >= SHORTEST_ABBREVIATION && strncmp(typed, known, length) == 0;
    bool is_close = is_abbreviation || 3 * (size_t)distance <= length;
    if (is_close && (!self->best || distance < self->distance)) {
        self->best = name;
        self->distance = distance;
    }
}

const char *guess_hint(const guess *self, const char *otherwise) {
    return self->best ? arena_format("did you mean '%s'?", self->best) : otherwise;
}
