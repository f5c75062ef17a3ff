version: "2"
run:
  build-tags: [lab, fabric, stack, dashboards, system, simulation, firsthour, soak, bench, install, slurm, kubernetes, kubelet]
  allow-serial-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point down the layers of docs/development/architecture.md. Each rule keeps one layer from all files
    # but those of that layer and above. A package that is in no layer can import only the lowest.
    depguard:
      rules:
        outputs:
          files:
            - "**/internal/**"
            - "!$test"
            - &outputs "!**/internal/{report,capacity,capacity/generate,drain,drain/*,web}/*.go"
          deny:
            - pkg: github.com/ib-exporter/ib_exporter/internal/report$
            - pkg: github.com/ib-exporter/ib_exporter/internal/capacity$
            - pkg: github.com/ib-exporter/ib_exporter/internal/drain
            - pkg: github.com/ib-exporter/ib_exporter/internal/web$
            - pkg: github.com/ib-exporter/ib_exporter/collector
        evidence:
          files:
            - "**/internal/**"
            - "!$test"
            - &evidence "!**/internal/{fabric/sweep,fabric/listing,fabric/plan,probe/engine,probe/peer,probe/discovery,probe/mesh,probe/mesh/*,probe/rack/survey,source/*}/*.go"
            - *outputs
          deny:
            - pkg: github.com/ib-exporter/ib_exporter/internal/fabric/sweep$
            - pkg: github.com/ib-exporter/ib_exporter/internal/fabric/listing$
            - pkg: github.com/ib-exporter/ib_exporter/internal/fabric/plan$
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe/engine$
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe/peer$
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe/discovery$
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe/mesh
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe/rack/survey$
            - pkg: github.com/ib-exporter/ib_exporter/internal/source/
        monitor:
          files:
            - "**/internal/**"
            - "!$test"
            - &monitor "!**/internal/{monitor,monitor/state,monitor/snapshot,monitor/machine}/*.go"
            - *evidence
            - *outputs
          deny:
            - pkg: github.com/ib-exporter/ib_exporter/internal/monitor$
            - pkg: github.com/ib-exporter/ib_exporter/internal/monitor/state$
            - pkg: github.com/ib-exporter/ib_exporter/internal/monitor/snapshot$
            - pkg: github.com/ib-exporter/ib_exporter/internal/monitor/machine$
        verdicts:
          files:
            - "**/internal/**"
            - "!$test"
            - &verdicts "!**/internal/{node,fabric,fabric/graph,fabric/cabling,probe/blame,probe/rack,sample}/*.go"
            - *monitor
            - *evidence
            - *outputs
          deny:
            - pkg: github.com/ib-exporter/ib_exporter/internal/node$
            - pkg: github.com/ib-exporter/ib_exporter/internal/fabric$
            - pkg: github.com/ib-exporter/ib_exporter/internal/fabric/graph$
            - pkg: github.com/ib-exporter/ib_exporter/internal/fabric/cabling$
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe/blame$
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe/rack$
            - pkg: github.com/ib-exporter/ib_exporter/internal/sample$
        parts:
          files:
            - "**/internal/**"
            - "!$test"
            - &parts "!**/internal/{cable,gpudirect,incident,probe,config}/*.go"
            - *verdicts
            - *monitor
            - *evidence
            - *outputs
          deny:
            - pkg: github.com/ib-exporter/ib_exporter/internal/cable$
            - pkg: github.com/ib-exporter/ib_exporter/internal/gpudirect$
            - pkg: github.com/ib-exporter/ib_exporter/internal/incident$
            - pkg: github.com/ib-exporter/ib_exporter/internal/probe$
            - pkg: github.com/ib-exporter/ib_exporter/internal/config$
        values:
          files:
            - "**/internal/**"
            - "!$test"
            - &values "!**/internal/{host,host/pci,host/tree,host/sysfs,problem,render,rdma/ethtool,rdma/fwctl,rdma/mad,rdma/phy,rdma/restrack,rdma/verbs}/*.go"
            - *parts
            - *verdicts
            - *monitor
            - *evidence
            - *outputs
          deny:
            - pkg: github.com/ib-exporter/ib_exporter/internal/host$
            - pkg: github.com/ib-exporter/ib_exporter/internal/host/tree$
            - pkg: github.com/ib-exporter/ib_exporter/internal/host/pci$
            - pkg: github.com/ib-exporter/ib_exporter/internal/host/sysfs$
            - pkg: github.com/ib-exporter/ib_exporter/internal/problem$
            - pkg: github.com/ib-exporter/ib_exporter/internal/render$
            - pkg: github.com/ib-exporter/ib_exporter/internal/rdma/ethtool$
            - pkg: github.com/ib-exporter/ib_exporter/internal/rdma/fwctl$
            - pkg: github.com/ib-exporter/ib_exporter/internal/rdma/mad$
            - pkg: github.com/ib-exporter/ib_exporter/internal/rdma/phy$
            - pkg: github.com/ib-exporter/ib_exporter/internal/rdma/restrack$
            - pkg: github.com/ib-exporter/ib_exporter/internal/rdma/verbs$
        pure:
          files:
            - "**/internal/{link,host,host/pci,gpudirect,problem,cable,incident,probe,node,fabric,fabric/graph,fabric/cabling,probe/blame,probe/rack,sample,drain}/*.go"
            - "!$test"
          deny:
            - {pkg: os, desc: a verdict does no I/O}
            - {pkg: net$, desc: a verdict does no I/O}
            - {pkg: net/http, desc: a verdict does no I/O}
            - {pkg: github.com/go-kit/log, desc: a verdict does no I/O}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ib-exporter/ib_exporter]
