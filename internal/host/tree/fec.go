package tree

import (
	"fmt"
	"strings"

	"github.com/ib-exporter/ib_exporter/internal/rdma/ethtool"
)

func fecStatistics(buffer []byte, netdev string) ([]byte, error) {
	conn, err := ethtool.Dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	counts, err := conn.FEC(netdev)
	for _, count := range counts {
		buffer = fmt.Appendln(buffer, strings.TrimSuffix(string(count.Counter)+":"+count.Of, ":"), count.Value)
	}
	return buffer, err
}
