/* The real matrices of the test data. */
#ifndef TESTS_SUPPORT_COLLECTION_H
#define TESTS_SUPPORT_COLLECTION_H

#include "support/models.h"
#include "support/testing.h"

typedef struct listing {
    char name[64];
    char kind[64];    /* as the manifest spells it, such as "spd" and "unsym" */
    double condition; /* of the equilibrated matrix; 0 if none is listed */
} listing;

/* The manifest's lines, followed by one with an empty name. */
const listing *list_collection(void);

model collected_model(linrail_context *context, const char *name);

#endif
