#!/bin/sh
# dpkg passes "configure" and the previous version, if any; rpm passes the
# number of versions now installed.
set -e

getent group ib_exporter >/dev/null || groupadd --system ib_exporter
getent passwd ib_exporter >/dev/null ||
	useradd --system --gid ib_exporter --no-create-home --home-dir /var/lib/ib_exporter --shell /sbin/nologin ib_exporter
install -d -o ib_exporter -g ib_exporter -m 0755 /var/lib/ib_exporter

command -v systemctl >/dev/null || exit 0

# Enabling needs no running systemd, so it works while a node image is built.
# It fails on a unit that was masked beforehand, which is the operator's choice.
case "$1:${2-}" in
configure: | 1:) systemctl --quiet enable ib_exporter.service || true ;;
# An upgrade may bring another unit that wants this one.
*) ! systemctl --quiet is-enabled ib_exporter.service || systemctl --quiet enable ib_exporter.service || true ;;
esac

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	if systemctl --quiet is-enabled ib_exporter.service || systemctl --quiet is-active ib_exporter.service; then
		# deb-systemd-invoke obeys policy-rc.d. A service that fails must not leave the package half installed.
		"$(command -v deb-systemd-invoke || echo systemctl)" restart ib_exporter.service || true
	fi
fi
