# The binary loads libibverbs and libibumad at run time, so it needs no C compiler.
export CGO_ENABLED ?= 0
# The link flags stamp the revision. Go's own stamp fails in a checkout that another user owns.
export GOFLAGS += -buildvcs=false
# The binary is built with this flag. Tests and tools that have it too share its compiled packages.
export GOFLAGS += -trimpath

VERSION   := $(shell cat VERSION)
REVISION  := $(shell git rev-parse HEAD 2>/dev/null || echo unknown)
BRANCH    := $(shell git rev-parse --abbrev-ref HEAD 2>/dev/null || echo unknown)
BUILDDATE := $(shell date -u +%Y%m%d-%H:%M:%S)
STAMP     := github.com/prometheus/common/version
LDFLAGS   := -X $(STAMP).Version=$(VERSION) -X $(STAMP).Revision=$(REVISION) \
             -X $(STAMP).Branch=$(BRANCH) -X $(STAMP).BuildDate=$(BUILDDATE)
GOBUILD   := go build -trimpath -ldflags '$(LDFLAGS)'

# Each suite is a build tag, which the files of its tests carry.
SUITES    := system simulation lab fabric stack dashboards soak install slurm kubernetes firsthour
# A suite lives in the folder of its name under test/, except for these.
FOLDER_simulation := sim
FOLDER_dashboards := stack/dashboards
FOLDER_soak       := system/soak
FOLDER_slurm      := system/slurm
FOLDER_kubernetes := system/kubernetes
FOLDER_firsthour  := install/firsthour
# These suites are modules of their own, so that the exporter depends on neither Prometheus nor Kubernetes.
MODULES   := rulers operator
GOLANGCI  := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build demo demo-page test $(SUITES:%=test-%) test-lives $(MODULES:%=test-%) test-kubelet bench fuzz generate vet lint clean

build:
	$(GOBUILD) -o ib_exporter ./cmd/ib_exporter

demo: build
	@go run ./test/demo ./ib_exporter

demo-page: build
	@go run ./test/demo -page ./ib_exporter

# The tests that run the binary mostly wait. So they start first, many at once, and other packages use the cores
# meanwhile. The compiler needs less CPU when it collects garbage less often, and `make vet` does the vetting.
test:
	go test -p $$(($$(nproc) + 2)) -parallel 16 -vet=off -toolexec 'env GOGC=400' ./cmd/... ./test/cli/... ./...

$(SUITES:%=test-%): test-%:
	go test -count=1 -timeout 30m -tags $* ./test/$(or $(FOLDER_$*),$*/...) $(TESTFLAGS)

# `make test` plays only the first few hundred.
test-simulation: test-lives
test-lives:
	go test -count=1 -timeout 30m ./test/harness/life -lives=4000

$(MODULES:%=test-%): test-%:
	go test -C test/$* -count=1 -timeout 30m ./... $(TESTFLAGS)

# This one takes both cores for many minutes, so CI only vets it.
test-kubelet:
	go test -count=1 -timeout 1h -tags lab,kubelet -run Kubelets ./test/lab $(TESTFLAGS)

DRAW := test/stack/dashboards/testdata/draw
test-dashboards: $(DRAW)/node_modules
$(DRAW)/node_modules: $(DRAW)/package-lock.json
	npm ci --ignore-scripts --prefix $(DRAW)

bench:
	go test -count=1 -timeout 6h -p 1 -tags bench,lab,fabric -run '^$$' -bench '$(or $(BENCH),.)' ./... $(TESTFLAGS)

# Go fuzzes one function at a time.
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' cmd collector internal | sed 's|/[^/]*:func||' | \
	while read -r dir name; do \
		echo "$$dir $$name"; go test -run '^$$' -fuzz "^$$name$$" -fuzzminimizetime 20x -fuzztime $(or $(FUZZTIME),30s) "./$$dir" || exit; \
	done

generate:
	go generate ./...

vet:
	go vet -tags '$(SUITES) bench kubelet' ./...
	for module in $(MODULES); do go vet -C test/$$module ./... || exit; done

lint:
	go run $(GOLANGCI) run
	for module in $(MODULES); do (cd test/$$module && go run $(GOLANGCI) run) || exit; done

clean:
	rm -rf ib_exporter dist .cache $(DRAW)/node_modules

-include deploy/dist.mk
