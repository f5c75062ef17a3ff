package sysfs

import (
	"bytes"
	"path"

	"github.com/ib-exporter/ib_exporter/internal/host"
)

// aerReader reads the kernel's counts of PCIe errors at both ends of a link. They cost the device nothing.
type aerReader struct{ files []aerFile }

type aerFile struct {
	dir     *directory
	outline host.PCIeErrors
}

// newAERReader looks for the files once: the kernel makes them with the function, if it has the capability.
func newAERReader(s *source, function string) (r aerReader) {
	for _, end := range []string{function, path.Dir(function)} {
		dir := s.directory(end)
		for _, severity := range []string{"correctable", "nonfatal", "fatal"} {
			if isFunction(end) && s.once(end+"/aer_dev_"+severity) != "" {
				r.files = append(r.files, aerFile{dir, host.PCIeErrors{Severity: severity, AtBridge: end != function}})
			}
		}
	}
	return r
}

// read takes each file's last line, such as "TOTAL_ERR_COR 2" (sysfs-bus-pci-devices-aer_stats).
func (r aerReader) read() (totals []host.PCIeErrors) {
	for _, file := range r.files {
		file.dir.refresh()
		data, _ := file.dir.read("aer_dev_" + file.outline.Severity)
		_, total, _ := bytes.Cut(data, []byte("TOTAL_ERR_"))
		_, digits, _ := bytes.Cut(total, []byte(" "))
		if count := parseDecimal(bytes.TrimSpace(digits)); count.OK {
			file.outline.Count = count.Value
			totals = append(totals, file.outline)
		}
	}
	return totals
}

func (r aerReader) close() {
	for _, file := range r.files {
		file.dir.close()
	}
}
