# make               builds build/shapec and the libraries
# make demo          analyses a small generated model
# make test          runs the tests
# make differential  checks GRAPHS random graphs against ONNX Runtime, from SEED on
# make bench         times shapec beside its peers; BENCH="--help" lists the options
#
# The last four first install what they lack: system packages with apt, Python ones in .venv.

BUILD ?= build
GRAPHS ?= 100000
SEED ?= 0
JOBS ?= $(shell nproc)
VENV_PYTHON = $(CURDIR)/.venv/bin/python
BUILD_PACKAGES = gcc libc6-dev binutils cmake pkg-config libyajl-dev libzip-dev libxxhash-dev
TEST_PACKAGES = libcmocka-dev
WITH_PYTHON = -DSHAPEC_PYTHON=ON -DPython_EXECUTABLE="$(VENV_PYTHON)"

MAKEFLAGS += --no-print-directory
.PHONY: all demo test bench differential install clean
.NOTPARALLEL:

define build
	cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS) $(1)
	cmake --build $(BUILD) --parallel $(JOBS)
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
	$(call build,-DSHAPEC_TESTS=ON -DSHAPEC_BENCH=ON $(WITH_PYTHON))
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure
	SHAPEC=$(BUILD)/shapec "$(VENV_PYTHON)" -m pytest --quiet --numprocesses $(JOBS)

differential: .venv/tests.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build,$(WITH_PYTHON))
	PYTHONPATH=tests/python:$(BUILD)/python "$(VENV_PYTHON)" -m differential \
		--graphs $(GRAPHS) --seed $(SEED) --keep $(BUILD)/differential

bench: .venv/bench.installed
	@scripts/install-packages $(BUILD_PACKAGES)
	$(call build,-DSHAPEC_BENCH=ON $(WITH_PYTHON))
	"$(VENV_PYTHON)" -m bench --build $(BUILD) $(BENCH)

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

clean:
	rm -rf $(BUILD)

.venv/%.installed: %/requirements.txt examples/requirements.txt
	scripts/install-python-packages $<
	@touch $@
