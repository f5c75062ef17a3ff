package main

import (
	"strings"
	"testing"
	"time"

	"github.com/ib-exporter/ib_exporter/internal/capacity"
	"github.com/ib-exporter/ib_exporter/internal/fabric/listing"
	"github.com/ib-exporter/ib_exporter/internal/render"
	"github.com/ib-exporter/ib_exporter/internal/report"
	"github.com/ib-exporter/ib_exporter/test/harness"
)

func TestJSONSaysWhenAndByWhichVersionItWasMade(t *testing.T) {
	made := render.Stamp{Time: time.Date(2027, 1, 2, 4, 5, 6, 7, time.FixedZone("", 3600)), Version: "1.2.3"}
	for _, subject := range []render.Report{
		&listing.Listing{}, &capacity.Report{}, &report.PeerCheck{}, &report.Fleet{}, &report.SampledFleet{Fleet: &report.Fleet{}},
	} {
		var out strings.Builder
		harness.Must(t, render.Write(&out, subject, render.Style{Format: render.JSON, Made: made}))
		if !strings.Contains(out.String(), "\n  \"time\": \"2027-01-02T03:05:06Z\",\n  \"version\": \"1.2.3\",") {
			t.Errorf("%T is written as %s", subject, out.String())
		}
	}
}
