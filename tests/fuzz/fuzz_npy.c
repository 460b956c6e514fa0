/* NumPy's .npy files. */
#include "support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_plain_file("input.npy", (fuzz_bytes){data, size});
    return 0;
}
