package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/fabric/cabling"
	"github.com/ib-exporter/ib_exporter/internal/link"
)

func readEnd(cells [fieldCount]string) (e end, err error) {
	device := ""
	e.marking = readMarking(strings.ToLower(cells[portField]))
	if e.marking == (cabling.Marking{}) {
		device, e.port, err = readPort(cells[portField])
	}
	if err != nil {
		return e, err
	}
	e.Name = cells[nameField]
	if description, id := link.CutID(e.Name); strings.HasPrefix(id, "0x") && cells[guidField] == "" { // As in reports.
		e.Name = description
		cells[guidField] = id
	}
	if guid, err := link.ParseGUID(e.Name); err == nil && strings.HasPrefix(strings.ToLower(e.Name), "0x") {
		e.GUID = guid
		e.Name = ""
	}
	if cells[guidField] != "" {
		e.GUID, err = link.ParseGUID(cells[guidField])
		if err != nil {
			return e, fmt.Errorf("%.40q is not a GUID of 16 hex digits; "+
				"a spreadsheet keeps one whole if it begins with 0x", cells[guidField])
		}
	}
	if cells[deviceField] != "" {
		device = cells[deviceField]
	}
	if isNumber(device) {
		e.marking.Whole = faceplateOf([]string{device, strconv.Itoa(max(e.port, 1))})
		e.port = 0
		if e.marking.Whole.Cage == 0 {
			return e, fmt.Errorf("%.40q is not an adapter; give its name, like mlx5_0, or count from 1", device)
		}
	} else if e.Name != "" && device != "" {
		e.Name += " " + device
	}
	return e, nil
}

// readPort takes "17", "P17" and "port 17", and a host's "mlx5_0", "mlx5_0:1" and "mlx5_0/1".
// An empty cell gives port 0.
func readPort(cell string) (device string, port int, err error) {
	if cell == "" {
		return "", 0, nil
	}
	number := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(cell), "port"), "p"))
	if groups := reportedPort.FindStringSubmatch(number); groups != nil {
		number = groups[1]
	}
	whole, fraction, found := strings.Cut(strings.ReplaceAll(number, ",", "."), ".")
	if found && strings.Trim(fraction, "0") == "" {
		number = whole // The cell was formatted with decimals.
	}
	if !isNumber(number) && isDeviceName(cell) {
		cut := strings.IndexAny(cell, ":/")
		if cut < 0 {
			return cell, 0, nil
		}
		device = cell[:cut]
		number = cell[cut+1:]
	}
	port, err = strconv.Atoi(number)
	if err != nil || port < 1 || port > 255 {
		return "", 0, fmt.Errorf("%.40q is not a port; give a number from 1 to 255, a marking like 9/1 or sw9p1, "+
			"or a host's device like mlx5_0. A spreadsheet turns 9/1 into a date, unless its column is text", cell)
	}
	return device, port, nil
}

func isNumber(cell string) bool {
	_, err := strconv.Atoi(cell)
	return err == nil
}

// isDeviceName tells a host's device, like mlx5_0, HCA-1 or ibp24s0, from a switch's label for a port, like IB1/17.
func isDeviceName(cell string) bool {
	name := strings.ToLower(cell)
	known := slices.ContainsFunc([]string{
		"hca", "qib", "ibp", "ibs", "ibo",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return (known || strings.Contains(name, "_")) && !strings.Contains(name, " ") && !strings.HasPrefix(name, "port")
}
