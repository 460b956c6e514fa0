/* Text tables, as dense matrices and as counts with names. */
#include "support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_plain_file("input.txt", (fuzz_bytes){data, size});
    return 0;
}
