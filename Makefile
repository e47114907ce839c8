# make               builds build/shapec and the libraries
# make demo          analyses a small generated model
# make test          runs the tests
# make coverage      runs them, and counts the lines of src/ that they reach
# make differential  checks GRAPHS random graphs against ONNX Runtime, from SEED on;
#                    with SIMPLIFY=1 they have weights, and go through `simplify`
# make pytorch       checks the ATen rules and whole models against PyTorch, from SEED on
# make fuzz          runs each of the fuzzer's TARGETS for FUZZ_SECONDS, in build-fuzz
# make bench         times shapec beside its peers; BENCH="--help" lists the options
# make wheel         writes the source distribution and a self-contained wheel to dist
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
.PHONY: all demo test coverage bench differential pytorch fuzz wheel install clean
.NOTPARALLEL:

define build
	cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) $(1)
	cmake --build $(BUILD) --parallel $(JOBS)
endef

define run_tests
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure
	SHAPEC=$(BUILD)/shapec "$(VENV_PYTHON)" -m pytest --quiet --numprocesses $(JOBS) $(1)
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
		--graphs $(GRAPHS) --seed $(SEED) --keep $(BUILD)/differential $(if $(SIMPLIFY),--simplify)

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
pytorch: $(if $(TORCH_PYTHON),,.venv/tests/torch.installed)
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build)
	SHAPEC=$(BUILD)/shapec "$(or $(TORCH_PYTHON),$(VENV_PYTHON))" tests/torch/check_rules.py \
		--seed $(SEED)
	SHAPEC=$(BUILD)/shapec "$(or $(TORCH_PYTHON),$(VENV_PYTHON))" tests/torch/check_models.py \
		$(BUILD)/architectures
	SHAPEC=$(BUILD)/shapec PYTHONPATH=tests/torch "$(or $(TORCH_PYTHON),$(VENV_PYTHON))" \
		-m programs --seed $(SEED)

bench: .venv/bench.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build,-DSHAPEC_BENCH=ON $(WITH_PYTHON))
	"$(VENV_PYTHON)" -m bench --build $(BUILD) $(BENCH)

wheel: .venv/python.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	rm -rf dist
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) "$(VENV_PYTHON)" -m build
	PATH="$(CURDIR)/.venv/bin:$$PATH" auditwheel repair --wheel-dir dist dist/*-linux_*.whl
	rm dist/*-linux_*.whl

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

clean:
	rm -rf $(BUILD)

.venv/%.installed: %/requirements.txt examples/requirements.txt
	scripts/install-python-packages $<
	@mkdir -p $(@D) && touch $@
