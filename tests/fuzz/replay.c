/* Takes libFuzzer's place: runs a target on each file that is named. */
#include "target.h"

enum {
    LONGEST_INPUT = 1 << 16
};

int main(int count, char **arguments) {
    REQUIRE(count > 1);
    for (int argument = 1; argument < count; argument++) {
        static uint8_t bytes[LONGEST_INPUT];
        fprintf(stderr, "%s\n", arguments[argument]);
        FILE *file = fopen(arguments[argument], "rb");
        REQUIRE(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        REQUIRE(feof(file) && fclose(file) == 0);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return 0;
}
