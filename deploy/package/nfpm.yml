# Run by deploy/dist.mk, which sets ARCH, VERSION and TREE.
name: ib-exporter
arch: ${ARCH}
version: ${VERSION}
release: "1"
section: net
maintainer: The ib_exporter authors
license: Apache-2.0
description: |
  Prometheus exporter for InfiniBand and RoCE
  Finds links that run below their rate, probes RDMA bandwidth and latency
  between nodes, and comes with alert rules and Grafana dashboards.
umask: 0o022

contents:
  - {src: "${TREE}/ib_exporter", dst: /usr/bin/ib_exporter, expand: true}
  - {src: "${TREE}/deploy/systemd/ib_exporter.service", dst: /usr/lib/systemd/system/ib_exporter.service, expand: true}
  - {src: "${TREE}/deploy/systemd/openibd.conf", dst: /usr/lib/systemd/system/openibd.service.d/ib_exporter.conf, expand: true}

  - {dst: /etc/ib_exporter, type: dir}
  - {src: "${TREE}/deploy/systemd/config.yml", dst: /etc/ib_exporter/config.yml, type: config|noreplace, expand: true}
  - {src: "${TREE}/deploy/systemd/ib_exporter.env", dst: /etc/default/ib_exporter, type: config|noreplace, expand: true}

  # Not under /usr/share/doc, which minimal images leave out.
  - {dst: /usr/share/ib_exporter, type: dir}
  - {src: "${TREE}/alerts", dst: /usr/share/ib_exporter/alerts, type: tree, expand: true}
  - {src: "${TREE}/dashboards", dst: /usr/share/ib_exporter/dashboards, type: tree, expand: true}
  - {src: "${TREE}/deploy/prometheus", dst: /usr/share/ib_exporter/prometheus, type: tree, expand: true}
  - {src: "${TREE}/deploy/slurm", dst: /usr/share/ib_exporter/slurm, type: tree, expand: true}
  - {src: "${TREE}/deploy/systemd/umad", dst: /usr/share/ib_exporter/umad, type: tree, expand: true}
  - {src: "${TREE}/deploy/systemd/setup", dst: /usr/share/ib_exporter/setup, expand: true}
  - {src: /usr/share/ib_exporter/setup, dst: /usr/sbin/ib_exporter-setup, type: symlink}
  - {src: "${TREE}/config.example.yml", dst: /usr/share/ib_exporter/config.example.yml, expand: true}

  - {dst: /usr/share/doc/ib-exporter, type: dir}
  - {src: "${TREE}/docs", dst: /usr/share/doc/ib-exporter/docs, type: tree, expand: true}
  - {src: "${TREE}/README.md", dst: /usr/share/doc/ib-exporter/README.md, expand: true}
  - {src: "${TREE}/CHANGELOG.md", dst: /usr/share/doc/ib-exporter/CHANGELOG.md, expand: true}
  - {src: "${TREE}/LICENSE", dst: /usr/share/doc/ib-exporter/copyright, expand: true}

scripts:
  postinstall: deploy/package/postinstall.sh
  preremove: deploy/package/preremove.sh
  postremove: deploy/package/postremove.sh

# Host metrics need none of the RDMA libraries.
overrides:
  deb:
    depends: [libc6, passwd]
    recommends: [libibverbs1, ibverbs-providers, libibumad3]
  rpm:
    depends: [glibc, shadow-utils, util-linux]
    recommends: [libibverbs, libibumad]
