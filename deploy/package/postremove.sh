#!/bin/sh
# What the exporter remembers goes only with `dpkg --purge`. The user stays, as
# it may own a token or a key.
set -e

case "$1" in
purge | 0) rm -f /etc/systemd/system/*.wants/ib_exporter.service ;;
esac
[ "$1" != purge ] || rm -rf /var/lib/ib_exporter /var/lib/ib_exporter-slurm
# A later install must not begin with probes and access that were chosen for this one.
[ "$1" != purge ] || rm -f /etc/systemd/system/ib_exporter.service.d/setup.conf
[ ! -d /run/systemd/system ] || systemctl daemon-reload
