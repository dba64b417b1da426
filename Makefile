GO ?= go
# The demo and the papers' experiments are modules of their own, so that their dependencies are not the product's.
MODULES := . demo research
# Without this tag, the demo's embedded database needs a C++ compiler and ICU.
TAGS := gms_pure_go

.PHONY: build demo test test-arm64 lint tidy compat bench dist clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/sqlgloss ./cmd/sqlgloss

demo:
	@echo "Building the demo. The first time takes a few minutes."
	@$(GO) -C demo build -tags $(TAGS) -o ../bin/sqlgloss-demo .
	@bin/sqlgloss-demo $(ARGS)

# gotestsum lists the suites that skip for want of a server or client; go test would hide them.
test:
	@status=0; for module in $(MODULES); do \
		$(GO) -C $$module run gotest.tools/gotestsum@v1.13.0 --format-hide-empty-pkg -- \
			-tags $(TAGS) -timeout 15m ./... || status=1; \
	done; exit $$status

# The NEON kernels and the arm64 program, on any Linux with qemu-user and MariaDB.
ARM64 := CGO_ENABLED=0 GOOS=linux GOARCH=arm64
test-arm64:
	$(ARM64) $(GO) test -trimpath -vet=asmdecl -exec qemu-aarch64 ./model/kernel ./audit/shabatch
	$(ARM64) $(GO) build -trimpath -o bin/sqlgloss-arm64 ./cmd/sqlgloss
	SQLGLOSS_TEST_ARM64=$(CURDIR)/bin/sqlgloss-arm64 $(GO) test -count 1 ./internal/emulated

# The suites that use nothing newer than MySQL 5.7, and those that use ClickHouse, for its current engine.
MYSQL57_TESTS := ^Test(CommandLine|DumpAndRestore|ControlC|GoSQLDriver|PyMySQL|JDBC|Sysbench|Records|Observer|Ask.*)$$
NOT_MYSQL57 := TestRecords/.*/logins|TestAskFromTheCommandLineClients
CLICKHOUSE_TESTS := ClickHouse|Sample|^TestTable$$|InEveryStore|^TestViews$$|OnlyOldRecordsHave
CHDB ?= /opt/chdb/bin/python

# Every server and client, and MariaDB's own tests. See docs/compatibility.md.
compat:
	SQLGLOSS_TEST_ALL=1 SQLGLOSS_TEST_REQUIRE=1 $(GO) test -p 1 -timeout 60m -v ./internal/compat ./service ./proxy
	SQLGLOSS_TEST_ALL=1 SQLGLOSS_TEST_REQUIRE=1 SQLGLOSS_TEST_SERVER=mysql-5.7 $(GO) test -p 1 -timeout 30m -v \
		-run '$(MYSQL57_TESTS)' -skip '$(NOT_MYSQL57)' ./internal/compat ./service
	SQLGLOSS_TEST_REQUIRE=1 SQLGLOSS_TEST_CHDB=$(CHDB) $(GO) test -p 1 -timeout 30m -v -run '$(CLICKHOUSE_TESTS)' \
		./ship ./review ./review/ask ./review/console ./review/report ./review/store/clickhouse

# Against a direct connection and HAProxy. See docs/performance.md.
bench:
	$(GO) test ./internal/bench -bench . -benchtime 1x -timeout 30m $(ARGS)

lint:
	@status=0; for module in $(MODULES); do \
		echo "lint $$module"; \
		(cd $$module && $(GO) mod tidy -diff && $(GO) vet -tags $(TAGS) ./... && golangci-lint run ./...) || status=1; \
	done; exit $$status

# The other modules import the product, so a change of its dependencies changes theirs.
tidy:
	@for module in $(MODULES); do $(GO) -C $$module mod tidy || exit 1; done

dist:
	packaging/dist

clean:
	rm -rf bin dist
