//go:build fabric

package phy

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.Command(harness.Tool(t, program, "apt"), args...)
	command.Dir = dir
	said, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, said)
	}
	return string(said)
}

// unpackMstflint fetches Debian 13's mstflint with its libraries, once. Debian 12's crashes on any device in band.
func unpackMstflint(t *testing.T) (root string) {
	root = filepath.Join(harness.Root(t), ".cache", "mstflint")
	if _, err := os.Stat(root); err == nil {
		return root
	}
	harness.Must(t, os.MkdirAll(filepath.Dir(root), 0o755))
	work := t.TempDir()
	mirror, _, _ := strings.Cut(output(t, work, "apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian"), "\n")
	harness.SetFile(t, work+"/sources.list", "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] "+mirror+" trixie main")
	harness.Must(t, os.MkdirAll(work+"/lists/partial", 0o755))
	var apart []string
	for option, value := range map[string]string{"Etc::SourceList": work + "/sources.list", "Etc::SourceParts": "-", "State::Lists": work + "/lists", "Cache": work} {
		apart = append(apart, "-o", "Dir::"+option+"="+value)
	}
	output(t, work, "apt-get", append(apart, "update")...)
	output(t, work, "apt-get", append(apart, "download", "mstflint", "libc6", "libstdc++6", "libexpat1")...)
	packages, _ := filepath.Glob(work + "/*.deb")
	for _, name := range packages {
		output(t, work, "dpkg", "-x", name, root+".partial")
	}
	harness.Must(t, os.Rename(root+".partial", root))
	return root
}

// mstflint runs NVIDIA's own decoders.
type mstflint struct{ root, preload string }

func (m mstflint) command(t *testing.T, sockets responders, program string, args ...string) *exec.Cmd {
	loaders, _ := filepath.Glob(m.root + "/usr/lib/*-linux-gnu/ld-linux*")
	if len(loaders) == 0 {
		t.Fatalf("%s has no loader: remove it", m.root)
	}
	libraries := filepath.Dir(loaders[0])
	path := fmt.Sprintf("%s:%s", libraries, strings.TrimPrefix(libraries, m.root))
	command := exec.Command(loaders[0], append([]string{"--library-path", path, "--preload", m.preload, m.root + "/usr/bin/" + program}, args...)...)
	command.Env = sockets.environment("UNPACKED=" + m.root)
	return command
}

const connectX7 = 0x218

// preliminaries answers what mstlink asks before it shows anything, and echoes the rest.
func preliminaries(id uint16, register []byte) bool {
	put := func(offset int, words ...uint32) { _, _ = binary.Encode(register[offset:], binary.BigEndian, words) }
	switch id {
	case 0x9020: // MGIR: a 7 nm chip, and its firmware's version.
		put(0, connectX7, 4<<11, connectX7)
		put(0x44, 28, 43, 1014)
	case 0x5006, 0x5012: // PAOS and PMAOS: up, and plugged in.
		register[2], register[3] = 1, 1
	case 0x5004: // PTYS: InfiniBand at 4X NDR.
		register[3] = 1
		put(0x10, 4<<16|0xe1, 0, 0, 4<<16|0xe1, 0, 0, 4<<16|0x80)
	case 0x5027: // SLTP: without its version, no symbol errors are shown.
		register[0] = 4
	case 0x507f, 0x907f: // Every capability.
		copy(register[8:], slices.Repeat([]byte{0xff}, 0x30))
	}
	return true
}

// withChipMemory adds the attribute through which mstlink identifies a chip in
// band, and asks its command interface for its capabilities.
func withChipMemory(device *registers.Device, chipID uint32) func([]byte) []byte {
	const attribute, mailbox, control, queryCapabilities = 0x50, 0x200000, 0x2003fc, 0x8400
	memory := map[uint32]uint32{0xf0014: chipID, 0x100000: 1<<24 | mailbox, 0: 1<<24 | mailbox}
	return func(request []byte) []byte {
		if binary.BigEndian.Uint16(request[16:]) != attribute {
			return device.Datagram(request)
		}
		reply, address := slices.Clone(request), uint32(request[20])<<16|uint32(binary.BigEndian.Uint16(request[22:]))
		reply[3] = 0x81
		device.Change(func() {
			for word := range slices.Chunk(reply[32:32+4*int(request[21]&0x3f)], 4) {
				switch value := binary.BigEndian.Uint32(word); {
				case request[3] == 1:
					binary.BigEndian.PutUint32(word, memory[address])
				case address == control && value&1 != 0:
					if memory[control] = value &^ 0xffff; value>>16 == queryCapabilities {
						memory[mailbox], memory[mailbox+4] = ^uint32(0), ^uint32(0)
					}
				case address >= mailbox && address <= control:
					memory[address] = value
				}
				address += 4
			}
		})
		return reply
	}
}
