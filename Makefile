PREFIX ?= /usr/local
PORT ?= 6379
FUZZERS ?= snapshots chunks files requests
FUZZ_SECONDS ?= 120

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
OLDEST_RUST := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
LIBDIR = $(PREFIX)/lib/ironbloom
# Debian's redis-server.service may only map code from /usr/lib. With the default prefix the file
# goes there, and a link to it goes in LIBDIR.
SERVICE_LIBDIR := /usr/lib/ironbloom
EXAMPLE_PATH := /usr/local/lib/ironbloom/libironbloom.so

# The oldest that the packages run on.
export OLDEST_GLIBC := 2.28
export TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))
export MODULE := $(TARGET_DIR)/release/libironbloom.so
# scripts/setup links the programs that it chose here.
export PATH := $(TARGET_DIR)/bin:$(PATH)
# Tests run in another directory.
ifneq ($(findstring /,$(SERVER)),)
override SERVER := $(abspath $(SERVER))
export SERVER
endif

REDIS_8 := redis-server=8.8
SERVERS := redis-server=6.2 redis-server=7.0 redis-server=7.2 $(REDIS_8) valkey-server=9
ON_REDIS_8 := $(if $(SERVER),,scripts/with-server $(REDIS_8))
HAS_CONDA = $(shell command -v micromamba || command -v mamba || command -v conda)
TEST := cargo test --locked
TEST_PEER := $(ON_REDIS_8) $(TEST) -p ironbloom-tests --test server -- --include-ignored

.PHONY: all build command help run cluster test test-servers test-peer test-clients test-arm \
	test-packages test-oldest-rust soak bench lint fuzz memcheck install package
.NOTPARALLEL:

all: build command ## Build the module and the ironbloom command

build: ## Build the module
	@scripts/setup build
	cargo build --locked --release -p ironbloom

command: ## Build the ironbloom command
	@scripts/setup build
	cargo build --locked --release -p ironbloom-cli

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-17s %s\n", $$1, $$2 }' Makefile

run: build ## Start a server on loopback, with its data in ./data (PORT, SERVER)
	@scripts/setup redis
	@mkdir -p data
	@sed 's|$(EXAMPLE_PATH)|"$(MODULE)"|' redis.conf.example >data/redis.conf
	$(or $(SERVER),redis-server) data/redis.conf --dir data --port $(PORT)

cluster: build ## Start three primaries and three replicas on loopback (FIRST_PORT, SERVER)
	@scripts/setup redis
	@scripts/cluster

test: build ## Test the core, the client, the command and the module (SERVER, PEER)
	@scripts/setup redis promtool
	$(TEST) -p ironbloom-core -p ironbloom-client -p ironbloom-cli -p ironbloom -p ironbloom-tests
	$(if $(PEER),$(TEST_PEER))

test-servers: build ## Test on Redis 6.2, 7.0, 7.2 and 8.8 and on Valkey 9, without and with IO threads
	@scripts/setup promtool
	for server in $(SERVERS); do \
		scripts/with-server $$server $(TEST) -p ironbloom-client -p ironbloom-cli -p ironbloom-tests && \
		IO_THREADS=2 scripts/with-server $$server $(TEST) -p ironbloom-client -p ironbloom-tests || exit; \
	done

test-peer: build ## Test beside RedisBloom (PEER, SERVER)
	$(if $(PEER),,$(error Name RedisBloom's module, as in PEER=path/to/redisbloom.so))
	$(TEST_PEER)

test-clients: build ## Test through redis-py, node-redis and the Python package (SERVER)
	@scripts/setup clients
	$(ON_REDIS_8) tests/clients/run test

# Redis 7.0 is the release that Debian 12 has for arm64.
test-arm: build ## Test for aarch64 under qemu, and beside x86_64
	@scripts/setup cross arm
	scripts/with-server redis-server=7.0 scripts/test-arm

test-packages: package ## Install and use each package. It needs root or sudo
	@scripts/setup test_packages
	tests/packages/run $(VERSION)

test-oldest-rust: ## Check that every crate compiles with the oldest Rust that we support
	@scripts/setup compiler python
	scripts/conda-install "$(TARGET_DIR)/oldest-rust" rust=$(OLDEST_RUST)
	PATH="$(TARGET_DIR)/oldest-rust/bin:$$PATH" cargo check --locked --workspace --all-targets \
		--target-dir "$(TARGET_DIR)/oldest-rust/build"

soak: build ## Run the long and the large tests (SERVER)
	$(ON_REDIS_8) $(TEST) -p ironbloom-tests --test soak -- --test-threads 1 --nocapture

fuzz: ## Fuzz the decoders and the request parsers (FUZZERS, FUZZ_SECONDS)
	@scripts/setup build fuzz
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZERS)

memcheck: ## Test the core under AddressSanitizer, and a defragmenting server under valgrind
	@scripts/setup build memcheck
	scripts/memcheck

bench: $(if $(filter files%,$(GROUPS)),command) ## Time the module (PEER, GROUPS, CHART, SERVER)
	@scripts/setup build $(if $(HAS_CONDA),,redis) $(if $(filter clients python,$(GROUPS)),clients)
	@scripts/setup $(subst -,_,$(filter files files-cluster,$(GROUPS)))
	$(if $(filter clients,$(GROUPS)),tests/clients/run setup)
	cargo build --locked --release -p ironbloom -p ironbloom-floor -p ironbloom-bench
	$(if $(HAS_CONDA),$(ON_REDIS_8)) "$(TARGET_DIR)/release/bench" $(GROUPS)

lint: ## Check the formatting, and run the linters
	@scripts/setup build lint clients fuzz
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked -p ironbloom-tests --test soak --test memcheck --test architectures -- -D warnings
	cargo clippy --locked -p ironbloom-fuzz --features libfuzzer -- -D warnings
	shellcheck $$(grep -rl '^#!.*sh' scripts) tests/packages/* .ci/run tests/clients/run
	tests/clients/run lint

# Under sudo, a build would miss the user's Rust and leave root's files in the checkout.
install: $(if $(SUDO_USER),,all) ## Install the module, the command and its completions (PREFIX, DESTDIR)
	@test -f "$(MODULE)" -a -f "$(TARGET_DIR)/release/ironbloom" || { echo "Run make first." >&2; exit 1; }
	install -D -m 755 "$(TARGET_DIR)/release/ironbloom" "$(DESTDIR)$(PREFIX)/bin/ironbloom"
	scripts/install-completions "$(TARGET_DIR)/release/ironbloom" "$(DESTDIR)$(PREFIX)"
	install -d "$(DESTDIR)$(LIBDIR)"
	if [ "$(PREFIX)" = /usr/local ] && install -D -m 755 "$(MODULE)" "$(DESTDIR)$(SERVICE_LIBDIR)/libironbloom.so"; then \
		ln -sfr "$(DESTDIR)$(SERVICE_LIBDIR)/libironbloom.so" "$(DESTDIR)$(LIBDIR)/"; \
	else \
		install -m 755 "$(MODULE)" "$(DESTDIR)$(LIBDIR)/libironbloom.so"; \
	fi
	@echo "Add this line to redis.conf:"
	@echo "loadmodule $(LIBDIR)/libironbloom.so bf-load-snapshot yes"

package: ## Write tarballs, .deb files and wheels for x86_64 and aarch64 to dist/
	@scripts/setup package
	scripts/package $(VERSION)
