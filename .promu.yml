# For those who build with promu. The Makefile does the same without it, and
# deploy/promu_test.go keeps the two in agreement.
go:
  version: "1.26"
  cgo: false
repository:
  path: github.com/ib-exporter/ib_exporter
build:
  binaries:
    - name: ib_exporter
      path: ./cmd/ib_exporter
  # A static binary could not load libibverbs.
  static: false
  flags: -trimpath
  ldflags: |
    -X github.com/prometheus/common/version.Version={{.Version}}
    -X github.com/prometheus/common/version.Revision={{.Revision}}
    -X github.com/prometheus/common/version.Branch={{.Branch}}
    -X github.com/prometheus/common/version.BuildDate={{date "20060102-15:04:05"}}
tarball:
  files:
    - LICENSE
    - README.md
    - CHANGELOG.md
    - config.example.yml
    - alerts
    - dashboards
    - docs
    - deploy/systemd
    - deploy/prometheus
    - deploy/slurm
crossbuild:
  platforms:
    - linux/amd64
    - linux/arm64
