#!/bin/sh
# On removal dpkg passes "remove" and rpm passes 0. An upgrade passes neither,
# and the old process serves until postinstall restarts it.
set -e

case "$1" in
remove | 0) [ ! -d /run/systemd/system ] || systemctl stop ib_exporter.service || true ;;
esac
