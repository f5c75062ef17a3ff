//go:build fabric

package phy

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/rdma/fwctl"
	"github.com/ib-exporter/ib_exporter/internal/rdma/phy"
	"github.com/ib-exporter/ib_exporter/test/harness"
	"github.com/ib-exporter/ib_exporter/test/harness/registers"
)

// The fuller report goes by the module's lanes. This one picks the port's own, as we do.
func TestAPortsShareOfAModuleEqualsMstlinks(t *testing.T) {
	oracle := mstflint{unpackMstflint(t), redirect(t, "redirect.so", "-libumad")}
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 3))
		port := randomPort(random)
		registers.Put[uint8](port, registers.Module, 0x06, 8) // OSFP.
		for lane, moduleLane := range random.Perm(8)[:4] {
			registers.Put(port, registers.Lanes, 5+4*lane, uint8(moduleLane))
		}
		device, sockets, round := registers.Adapter(port), newResponders(t), new(phy.Asker).Begin(phy.AdapterPort(), true)
		device.Others = preliminaries
		sockets.serve(t, "fwctl", device.Command)
		harness.Must(t, fwctl.Device(device.Ioctl).Ask(round))
		said, err := oracle.command(t, sockets, "mstlink", "-d", "fwctl0", "-m", "--json").Output()
		harness.Must(t, err)
		var report struct {
			Result struct {
				Output struct {
					Module map[string]json.RawMessage `json:"Module Info"`
				}
			}
		}
		harness.Must(t, json.Unmarshal(said, &report))
		for i, field := range []string{"Rx Power Current [dBm]", "Tx Power Current [dBm]"} {
			var theirs [4]float64
			_, err := fmt.Sscanf(string(report.Result.Output.Module[field]), `"%f,%f,%f,%f`, &theirs[0], &theirs[1], &theirs[2], &theirs[3])
			harness.Must(t, err)
			for lane, watts := range round.Reading(time.Now()).Module.Sensors[2+i].Values {
				if ours := 10 * math.Log10(1000*watts); math.Abs(ours-theirs[lane]) > 0.001 {
					t.Errorf("seed %d: %s of lane %d is %.3f, and %.3f in mstlink", seed, field, lane, ours, theirs[lane])
				}
			}
		}
	}
}
