#!/bin/bash
# Runs page.sh on a copy of this machine's files that is thrown away afterwards. Start it in
# namespaces of its own. The packages, apt, Prometheus, Alertmanager and opensm are real.
# /sys describes one InfiniBand port, which ibsim serves. bin/ stands in for systemd, udev and sudo.
set -euo pipefail

if [ "${1-}" != inside ]; then
	mkdir layers root
	mount -t tmpfs none layers
	mkdir layers/upper layers/work
	mount -t overlay none -o lowerdir=/,upperdir=layers/upper,workdir=layers/work root
	mount -t proc none root/proc
	mount --rbind /dev root/dev
	for dir in sys run tmp; do mount -t tmpfs none "root/$dir"; done
	chmod 755 root/sys root/run
	cp -r ./*.sh ./*.deb subnet.txt root/tmp/
	install -m 0755 bin/{sudo,systemctl,udevadm} root/usr/bin/
	install -m 0755 bin/ib_exporter root/usr/local/bin/
	exec chroot root bash /tmp/machine.sh inside
fi

cd /tmp
export PATH=/usr/local/bin:$PATH
mkdir -p /run/systemd/system /etc/udev/rules.d
rm -rf /usr/sbin/policy-rc.d /var/lib/ib_exporter

device=/sys/class/infiniband/ibsim0
mkdir -p $device/ports/1
echo '1: CA' >$device/node_type
echo '0002:c903:0000:0100' >$device/node_guid
echo '4: ACTIVE' >$device/ports/1/state
echo '5: LinkUp' >$device/ports/1/phys_state
echo '200 Gb/sec (4X HDR)' >$device/ports/1/rate
echo 'InfiniBand' >$device/ports/1/link_layer

# The second node is a network namespace at the other end of a veth pair.
hostname gpu001
printf '127.0.0.1 localhost\n10.77.0.1 gpu001\n10.77.0.2 gpu002\n' >/etc/hosts
unshare --net sleep infinity &
second=$!
until [ "$(readlink /proc/$second/ns/net)" != "$(readlink /proc/$$/ns/net)" ]; do sleep 0.1; done
ip link add eth0 type veth peer name eth0 netns $second
connect='ip link set lo up && ip address add "$0/24" dev eth0 && ip link set eth0 up'
sh -c "$connect" 10.77.0.1
nsenter --net --target $second sh -c "$connect" 10.77.0.2

start_second_node() {
	nsenter --net --target $second unshare --uts sh -c 'hostname gpu002 && systemctl restart ib_exporter'
}

ibsim -n -s subnet.txt >ibsim.log 2>&1 &
until grep -q 'simulator ready' ibsim.log; do sleep 0.1; done
OSM_CACHE_DIR=/tmp OSM_TMP_DIR=/tmp ibsim-run opensm --log_file /tmp/opensm.log >/dev/null 2>&1 &

# The pager is at the address that the shipped Alertmanager config has.
await_page() {
	printf 'HTTP/1.0 200 OK\r\n\r\n' >answer
	until grep -qs 'POST /pager' request && grep -q IBLinkDegraded request; do
		busybox nc -l -p 5001 -e sh -c 'timeout 2 cat >request; cat answer' || true
	done
	# Any user's check agrees with the page, although it is not given the config.
	(setpriv --reuid=nobody ib_exporter check --quiet || true) | grep ^CRITICAL
}

trap 'tail -n 20 /run/*.log' ERR
# shellcheck source=/dev/null
source page.sh
