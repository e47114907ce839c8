# make               builds build/shapec and the libraries
# make demo          analyses a small generated model
# make test          runs the tests
# make coverage      runs them, and counts the lines of src/ that they reach
# make differential  checks GRAPHS random graphs against ONNX Runtime, from SEED on;
#                    with SIMPLIFY=1 they have weights, and go through `simplify`;
#                    with DISTURBED=1 they are single nodes whose operands are a little off
# make pytorch       checks the ATen rules and whole models against PyTorch, from SEED on
# make record        records the results of PyTorch that the tests replay without it
# make fuzz          runs each of the fuzzer's TARGETS for FUZZ_SECONDS, in build-fuzz
# make bench         times shapec beside its peers; BENCH="--help" lists the options
# make wheel         writes the source distribution and a self-contained wheel to dist
# make windows       writes dist/shapec.exe
# make web           writes the page dist/shapec.html, and the package for Node
# make arm, macos    build the program for Linux on ARM and for macOS, in build-arm and build-macos
# make test-web      tests the page in a browser, and the package in Node
# make test-emulated tests the Windows and ARM builds under Wine and QEMU
#
# All but plain `make` first install what they lack: system packages with apt, Python ones in .venv.

BUILD ?= build
GRAPHS ?= 100000
SEED ?= 0
TARGETS ?= onnx caffe2 pt2 ir rules expressions
FUZZ_SECONDS ?= 600
JOBS ?= $(shell nproc)
VENV_PYTHON = $(CURDIR)/.venv/bin/python
BUILD_PACKAGES = gcc libc6-dev binutils cmake pkg-config libyajl-dev libzip-dev libxxhash-dev
# Ubuntu has Chromium only as a snap, so there the report's tests use Chrome or are skipped.
TEST_PACKAGES = libcmocka-dev $(shell grep -qs '^ID=debian' /etc/os-release && echo chromium)
FUZZ_PACKAGES = clang libclang-rt-dev
WITH_PYTHON = -DSHAPEC_PYTHON=ON -DPython_EXECUTABLE="$(VENV_PYTHON)"
WITH_TESTS = -DSHAPEC_TESTS=ON -DSHAPEC_BENCH=ON $(WITH_PYTHON)

MAKEFLAGS += --no-print-directory
.PHONY: all demo test coverage bench differential pytorch record fuzz wheel install clean
.PHONY: windows arm macos web test-web test-emulated
.NOTPARALLEL:

define build
	cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) $(1)
	cmake --build $(BUILD) --parallel $(JOBS)
endef

define run_tests
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure
	SHAPEC=$(BUILD)/shapec "$(VENV_PYTHON)" -m pytest --quiet --numprocesses $(JOBS) $(1)
endef

# The first argument names the platform, and the second holds its options for CMake.
define configure_cross
	@scripts/install-packages cmake
	@scripts/unpack-library-sources build-sources
	$(3) cmake -S . -B build-$(1) --log-level=ERROR -Wno-dev --no-warn-unused-cli \
		-DSHAPEC_LIBRARY_SOURCES="$(CURDIR)/build-sources" $(2) $(CMAKE_FLAGS)
endef

define cross_build
	$(call configure_cross,$(1),--toolchain cmake/toolchains/$(1).cmake)
	cmake --build build-$(1) --parallel $(JOBS) --target shapec
endef

define test_emulated
	cmake -S . -B build-$(1) --log-level=ERROR -Wno-dev -DSHAPEC_TESTS=ON -DSHAPEC_PYTHON=OFF \
		-DSHAPEC_BENCH=OFF
	cmake --build build-$(1) --parallel $(JOBS)
	ctest --test-dir build-$(1) --parallel $(JOBS) --output-on-failure
	SHAPEC=$(BUILD)/shapec SHAPEC_EMULATED="$(2)" "$(VENV_PYTHON)" -m pytest --quiet \
		tests/platforms/test_emulated.py
endef

all:
	$(call build)

demo: .venv/examples.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build)
	"$(VENV_PYTHON)" examples/make_model.py $(BUILD)/model.onnx
	$(BUILD)/shapec infer $(BUILD)/model.onnx -o $(BUILD)/annotated.onnx

test: .venv/tests.installed
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(call build,$(WITH_TESTS))
	$(call run_tests)

coverage: BUILD = build-coverage
coverage: .venv/tests.installed
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	$(call build,-DSHAPEC_TESTS=ON $(WITH_PYTHON) -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS="--coverage -fprofile-update=atomic")
	find $(BUILD) -name '*.gcda' -delete
	$(call run_tests,-m 'not release_only')
	"$(VENV_PYTHON)" -m gcovr $(BUILD) --filter src/ -j $(JOBS) --txt --print-summary \
		--gcov-suspicious-hits-threshold 0 --html-single-page --html-details $(BUILD)/coverage.html

differential: .venv/tests.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build,$(WITH_PYTHON))
	PYTHONPATH=tests/python:$(BUILD)/python "$(VENV_PYTHON)" -m differential \
		--graphs $(GRAPHS) --seed $(SEED) --keep $(BUILD)/differential $(if $(SIMPLIFY),--simplify) \
		$(if $(DISTURBED),--disturbed)

# The seeds are the command lines that the tests run. A finding stops it, and is left in build-fuzz.
fuzz: .venv/tests.installed
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES) $(FUZZ_PACKAGES)
	$(call build,$(WITH_TESTS))
	[ -d build-fuzz/cases ] || SHAPEC=$(BUILD)/shapec PYTHONPATH=tests/fuzz "$(VENV_PYTHON)" \
		-m pytest --quiet --numprocesses $(JOBS) -p cases --seeds=build-fuzz/cases
	CC=clang cmake -S . -B build-fuzz --log-level=WARNING -DSHAPEC_TESTS=ON -DSHAPEC_PYTHON=OFF \
		-DSHAPEC_SANITIZE=address,undefined,fuzzer-no-link -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS="-O1 -g1"
	cmake --build build-fuzz --parallel $(JOBS) --target shapec_fuzz
	cd build-fuzz && for target in $(TARGETS); do \
		./shapec_fuzz --target=$$target cases/$$target -max_total_time=$(FUZZ_SECONDS) \
			-max_len=16384 -timeout=30 -malloc_limit_mb=1024 -verbosity=0 -print_final_stats=1 \
			|| exit; \
	done

# TORCH_PYTHON may name an interpreter that has PyTorch and torchvision already.
pytorch record: TORCH = SHAPEC=$(BUILD)/shapec "$(or $(TORCH_PYTHON),$(VENV_PYTHON))"
pytorch: $(if $(TORCH_PYTHON),,.venv/tests.installed .venv/tests/torch.installed)
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build,-DSHAPEC_PYTHON=ON -DPython_EXECUTABLE="$(or $(TORCH_PYTHON),$(VENV_PYTHON))")
	$(TORCH) tests/torch/check_rules.py --seed $(SEED)
	$(TORCH) tests/torch/check_models.py $(BUILD)/architectures
	PYTHONPATH=tests/torch $(TORCH) -m programs --seed $(SEED)
	PYTHONPATH=$(BUILD)/python $(TORCH) -m pytest --quiet tests/torch

record: $(if $(TORCH_PYTHON),,.venv/tests.installed .venv/tests/torch.installed)
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build)
	$(TORCH) tests/torch/record.py

bench: .venv/bench.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build,-DSHAPEC_BENCH=ON $(WITH_PYTHON))
	"$(VENV_PYTHON)" -m bench --build $(BUILD) $(BENCH)

wheel: .venv/python.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	rm -f dist/*.whl dist/*.tar.gz
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) "$(VENV_PYTHON)" -m build
	PATH="$(CURDIR)/.venv/bin:$$PATH" auditwheel repair --wheel-dir dist dist/*-linux_*.whl
	rm dist/*-linux_*.whl

windows:
	@scripts/install-packages gcc-mingw-w64-x86-64-win32
	$(call cross_build,windows)
	mkdir -p dist && cp build-windows/shapec.exe dist

arm:
	@scripts/install-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	$(call cross_build,arm)

macos: .venv/cmake/toolchains.installed
	@scripts/install-packages llvm
	$(call cross_build,macos)

# Debian's Emscripten needs modules from there, which only Debian's own Node finds by itself.
web: export NODE_PATH = /usr/share/nodejs
web:
	@scripts/install-packages emscripten $(if $(shell command -v npm),,npm)
	$(call configure_cross,web,-DCMAKE_BUILD_TYPE=MinSizeRel,emcmake)
	cmake --build build-web --parallel $(JOBS) --target shapec_web
	node web/assemble.js build-web dist
	npm pack --silent --pack-destination dist ./build-web/package

test-web: all web .venv/tests/platforms.installed
	@scripts/install-packages chromium
	SHAPEC=$(BUILD)/shapec "$(VENV_PYTHON)" -m pytest --quiet tests/platforms/test_web.py

test-emulated: export WINEDEBUG = -all
test-emulated: all windows arm .venv/tests.installed
	@scripts/install-packages wine wine64 qemu-user
	@# Wine's services start here. Started by a test, they would hold its output open.
	wineserver --persistent=600 || true; wine wineboot >/dev/null 2>&1
	$(call test_emulated,windows,wine $(CURDIR)/build-windows/shapec.exe)
	$(call test_emulated,arm,qemu-aarch64 $(CURDIR)/build-arm/shapec)

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

clean:
	rm -rf $(BUILD)

.venv/%.installed: %/requirements.txt examples/requirements.txt
	scripts/install-python-packages $<
	@mkdir -p $(@D) && touch $@
