//go:build install

package install

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// throwawayNode runs its second argument on a copy of this machine's files that has the exporter's user, binary and
// set-up command, and no Slurm. systemctl and udevadm only say that they were called: the lab has the real systemd.
const throwawayNode = `set -e
mkdir layers root
mount -t tmpfs none layers
mkdir layers/upper layers/work
mount -t overlay none -o lowerdir=/,upperdir=layers/upper,workdir=layers/work root
mount -t proc none root/proc
mount --rbind /dev root/dev
mount -t tmpfs -o mode=755 none root/run
rm -rf root/etc/slurm root/etc/ib_exporter root/etc/default/ib_exporter
mkdir -p root/etc/ib_exporter root/usr/share/ib_exporter root/run/systemd/system
cp -r "$0"/deploy/systemd/setup "$0"/deploy/systemd/umad root/usr/share/ib_exporter/
ln -sf /usr/share/ib_exporter/setup root/usr/sbin/ib_exporter-setup
install "$1" root/usr/bin/ib_exporter
for name in systemctl udevadm; do
	printf '#!/bin/sh\necho "called %s $*"\n' $name | install /dev/stdin root/usr/bin/$name
done
exec chroot root sh -c '
id ib_exporter >/dev/null 2>&1 || useradd --system --user-group ib_exporter
cd /run; echo a-token-for-this-test-only >token
slurm() { mkdir -p $1; echo "NodeName=gpu[1-4]" >$1/slurm.conf; }
(eval "$0"); echo "exit $?"
cat /etc/systemd/system/ib_exporter.service.d/setup.conf; stat -c "%n %G %a" /etc/ib_exporter/*; cat /etc/ib_exporter/*
ls /etc/udev/rules.d; true' "$2"`

func TestSetup(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Fatal("this suite needs root, to make namespaces")
	}
	run(t, harness.Root(t), harness.Tool(t, "shellcheck", "shellcheck"), "deploy/systemd/setup")
	const (
		setup     = "ib_exporter-setup --token-file=token"
		fromSlurm = "--probe.token-file=/etc/ib_exporter/token --probe.peer-slurm=/etc/slurm --probe.topology-file=/etc/slurm"
		restarted = "called systemctl restart ib_exporter"
	)
	// A refusal must leave no drop-in and no token.
	refused := []string{"[Service]", "ib_exporter 640", "called"}
	for name, c := range map[string]struct {
		commands    string
		has, hasNot []string
	}{
		"the manual's command": {"slurm /etc/slurm; " + manualsSetup(t), []string{
			fromSlurm + " --collector.neighbor --collector.phy", "SupplementaryGroups=ib_umad", "90-ib-exporter-umad.rules",
			"called udevadm trigger", restarted, "/etc/ib_exporter/token ib_exporter 640", "exit 0",
		}, []string{"token.new", "collector.fabric", "CAP_"}},
		"a configless node, without umad": {"slurm /run/slurm/conf; " + setup, []string{fromSlurm, restarted}, []string{"umad", "collector"}},
		"a second run takes umad away": {"slurm /etc/slurm; " + setup + " --umad; ib_exporter-setup --lldp",
			[]string{"--collector.lldp", "AmbientCapabilities=CAP_NET_RAW", "a-token-for-this-test-only"}, []string{"ib_umad", "phy"}},
		"no Slurm":        {"ib_exporter-setup --token-file - --peers 'gpu[1-4]' <token", []string{"--probe.peer=gpu[1-4]", restarted}, []string{"slurm"}},
		"Slurm elsewhere": {"slurm /opt/slurm; " + setup + " --slurm-dir=/opt/slurm", []string{"--probe.peer-slurm=/opt/slurm", restarted}, nil},
		"a node image":    {"rm -r /run/systemd; " + setup + " --umad", []string{fromSlurm, "exit 0"}, []string{"called"}},
		"a bad token keeps the last": {"slurm /etc/slurm; " + setup + "; echo short >token; " + setup + " --umad",
			[]string{"nothing was changed", "exit 1", "a-token-for-this-test-only"}, []string{"umad", "token.new ib_exporter"}},

		"no peers":         {setup, []string{"give --slurm-dir or --peers"}, refused},
		"no token":         {"slurm /etc/slurm; ib_exporter-setup", []string{"give --token-file"}, refused},
		"bad peers":        {setup + " --peers='gpu[1-'", []string{"brackets"}, refused},
		"odd peers":        {setup + ` --peers='a" b'`, []string{"may hold only"}, refused},
		"a mistyped flag":  {setup + " --umda", []string{"unknown flag --umda"}, refused},
		"a sweep alone":    {setup + " --sweep", []string{"needs --umad"}, refused},
		"unreadable files": {"slurm /etc/slurm; chmod 600 /etc/slurm/*; " + setup, []string{"permission denied"}, refused},
		"a token that only root can read": {"slurm /etc/slurm; install -m 600 token /etc/ib_exporter; ib_exporter-setup",
			[]string{"permission denied", "nothing was changed"}, refused},
		"a flag given twice": {`echo 'ARGS="--collector.phy"' >/etc/default/ib_exporter; slurm /etc/slurm; ` + setup + " --umad",
			[]string{"this sets --collector.phy"}, refused},
	} {
		t.Run(name, func(t *testing.T) {
			node := exec.Command("unshare", "--mount", "--net", "sh", "-c", throwawayNode, harness.Root(t), harness.Binary(t), c.commands)
			node.Dir = t.TempDir()
			output, err := node.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			for _, want := range c.has {
				if !strings.Contains(string(output), want) {
					t.Errorf("%q is missing from:\n%s", want, output)
				}
			}
			for _, unwanted := range c.hasNot {
				if strings.Contains(string(output), unwanted) {
					t.Errorf("%q is in:\n%s", unwanted, output)
				}
			}
		})
	}
}

// manualsSetup is the command for each node, as the manual has it.
func manualsSetup(t *testing.T) string {
	_, rest, found := strings.Cut(read(t, harness.Root(t), "docs/start/install.md"), "sudo ib_exporter-setup ")
	if !found {
		t.Fatal("the manual has no set-up command")
	}
	flags, _, _ := strings.Cut(rest, "\n")
	return "ib_exporter-setup " + flags
}
