# The targets with libFuzzer, for scripts/fuzz.sh. The readers are compiled here, with coverage and
# sanitizers; the rest of the library comes from the archive CORE of an ordinary build.
CLANG ?= clang
PACKAGES := hdf5 libdeflate zlib
FLAGS := -std=gnu11 -O2 -g -fPIC -fopenmp -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=address,undefined -D_GNU_SOURCE -D__SANITIZE_ADDRESS__ -DLR_HAS_LIBDEFLATE \
	-DLINRAIL_VERSION='"fuzz"' -Iinclude -Isrc -Iio $(shell pkg-config --cflags $(PACKAGES))
LIBRARIES := $(shell pkg-config --libs $(PACKAGES))

objects = $(patsubst %.c,$(OUT)/%.o,$(1))
SHARED := $(call objects,$(wildcard io/*.c src/base/*.c tests/fuzz/support/*.c))
PLUGIN := $(OUT)/liblinrail_hdf5.so

.SECONDARY:

$(OUT)/io/%.o: COVERAGE := -fsanitize=fuzzer-no-link
$(OUT)/tests/fuzz/h5/%.o: COVERAGE := -fsanitize=fuzzer-no-link

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(COVERAGE) -MMD -MP -c $< -o $@

$(PLUGIN): $(call objects,$(wildcard io/hdf5/*.c))
	$(CLANG) $(FLAGS) -shared -o $@ $^ $(LIBRARIES)

$(OUT)/fuzz_lzf: $(OUT)/tests/fuzz/fuzz_lzf.o $(PLUGIN)
	$(CLANG) $(FLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

# The plug-in is linked, since libFuzzer follows only what is loaded before it starts.
$(OUT)/fuzz_hdf5: $(call objects,$(wildcard tests/fuzz/h5/*.c)) $(PLUGIN)

# Any input may start like an HDF5 file, and then needs the plug-in.
$(OUT)/fuzz_%: $(OUT)/tests/fuzz/fuzz_%.o $(SHARED) | $(PLUGIN)
	$(CLANG) $(FLAGS) -fsanitize=fuzzer -o $@ $^ $(CORE) $(LIBRARIES) -lamd -lcamd -lopenblas -lm

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
