# Shortcuts; CMake does the work. See docs/building.md.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
# The tests' Python packages, which all builds share.
TEST_PACKAGES ?= build/test-packages

# CMake refuses to change the generator of a folder that it has configured.
generator = $$([ ! -e $(BUILD)/CMakeCache.txt ] && command -v ninja >/dev/null && echo -GNinja)
configure = cmake -S . -B $(BUILD) $(generator) --log-level=NOTICE $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all demo test lint install package abi clean
.NOTPARALLEL:

all:
	$(configure)
	$(compile)

demo:
	@scripts/install-packages.sh build
	@$(MAKE) --no-print-directory all
	@scripts/demo.sh $(BUILD)

test:
	@scripts/install-packages.sh build test
	$(configure) -DLINRAIL_TESTS=ON -DLINRAIL_TEST_PYTHON="$$(scripts/test-python.sh $(TEST_PACKAGES))"
	$(compile)
	OMP_WAIT_POLICY=passive ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

lint:
	@scripts/install-packages.sh build mpi test lint
	$(configure) -DLINRAIL_TESTS=ON
	@scripts/lint.sh $(BUILD) $(JOBS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

# In a build folder of its own, since its options differ.
package: override BUILD := $(BUILD)/package
package:
	@scripts/install-packages.sh build package
	$(configure) -DLINRAIL_PACKAGING=ON
	$(compile)
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

abi:
	@scripts/install-packages.sh build mpi test
	$(configure) -DLINRAIL_MPI=ON
	$(compile) --target linrail linrail_mpi
	python3 -B scripts/abi/check_abi.py --renew $(ABI_FLAGS) --library $(BUILD)/lib/liblinrail.so \
		--mpi-library $(BUILD)/lib/liblinrail_mpi.so include tests/package/abi.txt

clean:
	if [ -e $(BUILD)/CMakeCache.txt ]; then cmake --build $(BUILD) --target clean; fi
