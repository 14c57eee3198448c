# `make build`, `make run` and `make test` first install what is missing, on Debian 12 with Rust.

BUILD_PACKAGES := g++ libclang-22-dev libflang-22-dev libgfortran-12-dev libmlir-22-dev libomp-22-dev libpolly-22-dev libzstd-dev lld-22 \
	llvm-22-dev python3-pip rocm-device-libs zlib1g-dev
TEST_PACKAGES := clang-22 cmake dpkg-dev gdb gfortran libfftw3-double3 libfftw3-single3 libopenmpi-dev mlir-22-tools neovim openmpi-bin
# For the tests of build systems.
TEST_PACKAGES += automake libblas-dev libhdf5-dev liblapack-dev libnetcdff-dev libtool ninja-build pkg-config python3-dev
TEST_WHEELS := fpm==0.12.0 meson==1.9.1 numpy==2.2.6
# NVIDIA's assembler and math library. The rest of the CUDA toolkit is not needed.
NVIDIA_WHEEL := nvidia-cuda-nvcc-cu12==12.9.86
GPU ?= sm_80,sm_90
PREFIX ?= /usr/local
ACCC ?= target/release/accc
SAMPLE ?= samples/jacobi.f90
VERSION := $(shell packaging/version)
TARBALL := target/accc-$(VERSION)-x86_64-linux.tar.xz

.PHONY: build run test install tarball test-tarball dist conda table simulator gpu-kit setup test-setup clean

build: setup
	cargo build --release --locked

run: build
	target/release/accc run -Minfo $(SAMPLE)

test: test-setup
	cargo test --workspace --locked

# Installs what `make build` built, with its runtime, completions, manual and environment module.
install:
	install -D "$(ACCC)" "$(DESTDIR)$(PREFIX)/bin/accc"
	@set -e; for pair in bash:bash-completion/completions/accc zsh:zsh/site-functions/_accc fish:fish/vendor_completions.d/accc.fish; do \
	  file="$(DESTDIR)$(PREFIX)/share/$${pair#*:}"; mkdir -p "$${file%/*}"; "$(ACCC)" completion "$${pair%%:*}" > "$$file"; \
	done
	"$(ACCC)" install-runtime "$(DESTDIR)$(PREFIX)/lib/accc"
	install -D -m 644 packaging/modulefile "$(DESTDIR)$(PREFIX)/share/modulefiles/accc/$(VERSION)"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/accc" README.md CHANGELOG.md LICENSE
	cp -r docs samples "$(DESTDIR)$(PREFIX)/share/doc/accc"

# Leaves $(TARBALL), which runs on any glibc from 2.28. It needs micromamba, as do the three below.
tarball: setup
	$(call install_packages,liblld-22-dev xz-utils)
	packaging/make-tarball

test-tarball: tarball
	$(call install_packages,bubblewrap)
	packaging/check-tarball $(TARBALL)

# Leaves target/accc_VERSION_amd64.deb.
dist: tarball
	packaging/make-deb $(TARBALL) target

# Leaves a channel in target/conda.
conda: tarball
	packaging/make-conda $(TARBALL) target/conda

# Runs each program of FOLDER on every device that needs no GPU: make table FOLDER=programs FLAGS=-O3
table: setup
	cargo test --locked --test suite -- --table "$(FOLDER)" $(FLAGS)

# Leaves target/simulator/libcuda.so.1: docs/simulator.md.
simulator:
	cargo build --release --locked --package accc-simulator
	install -D target/release/libaccc_simulator.so target/simulator/libcuda.so.1

# For a machine with a GPU: docs/gpu-kit.md. For AMD cards: make gpu-kit GPU=gfx90a,gfx942
gpu-kit: build
	benches/gpu-kit/pack --accc target/release/accc --gpu $(GPU) target/accc-gpu-kit.tar.gz

define install_packages
	@missing=; for package in $(1); do \
	  dpkg-query -W -f='$${Status}' $$package 2>/dev/null | grep -q 'ok installed' || missing="$$missing $$package"; \
	done; \
	if [ -n "$$missing" ]; then \
	  command -v apt-get >/dev/null || { echo "Install your system's equivalents of$$missing, and run cargo yourself." >&2; exit 1; }; \
	  echo "Installing$$missing"; [ "$$(id -u)" = 0 ] || sudo=sudo; \
	  $$sudo apt-get update -q && \
	  $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $$missing; \
	fi
endef

setup:
	$(call install_packages,$(BUILD_PACKAGES))
	@data="$${XDG_DATA_HOME:-$$HOME/.local/share}/accc"; \
	if [ ! -f "$$data/cuda/nvvm/libdevice/libdevice.10.bc" ]; then \
	  echo "Unpacking $(NVIDIA_WHEEL) in $$data/cuda"; \
	  mkdir -p "$$data" && wheel=$$(mktemp -d "$$data/wheel.XXXXXX") && trap 'rm -rf "$$wheel"' EXIT && \
	  python3 -m pip install --quiet --no-deps --target "$$wheel" $(NVIDIA_WHEEL) && \
	  mv -T "$$wheel/nvidia/cuda_nvcc" "$$data/cuda"; \
	fi

test-setup: setup
	$(call install_packages,$(TEST_PACKAGES))
	@tools="$${XDG_DATA_HOME:-$$HOME/.local/share}/accc/test-tools"; \
	[ -d "$$tools" ] || python3 -m pip install --quiet --target "$$tools" $(TEST_WHEELS)

clean:
	cargo clean
