// Command demo runs three exporters on loopback, each over a fixture host,
// probing each other over TCP. With -page it adds Prometheus and Alertmanager,
// breaks a link and prints the pages.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/ib-exporter/ib_exporter/test/harness"
)

// demo is the programs that run, and the directory that holds their files.
type demo struct {
	ctx   context.Context
	group *errgroup.Group
	dir   string
	// nextPort is 0 if the kernel chooses.
	nextPort int
}

var errShown = errors.New("the page has been shown")

func main() {
	port := flag.Int("port", 19315, "the first of the ports to listen on; 0 for any free ones")
	page := flag.Bool("page", false, "also run Prometheus and Alertmanager, and break a link")
	exit := flag.Bool("exit", false, "stop once that link's page has arrived")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, flag.Arg(0), *port, *page, *exit)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted && !errors.Is(err, errShown) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, firstPort int, page, exit bool) error {
	dir, err := os.MkdirTemp("", "ib_exporter-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	d := &demo{dir: dir, nextPort: firstPort}
	d.group, d.ctx = errgroup.WithContext(ctx)
	d.group.Go(func() error {
		exporters, err := d.startExporters(binary)
		if err != nil || !page {
			return err
		}
		return d.showPage(exporters, exit)
	})
	return d.group.Wait()
}

// start runs a program for as long as the demo.
func (d *demo) start(name, program string, args ...string) {
	command := exec.CommandContext(d.ctx, program, args...)
	command.Stderr, command.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	d.group.Go(func() error { return fmt.Errorf("%s stopped: %w", name, command.Run()) })
}

// addresses returns so many on loopback, none of which it has returned before.
func (d *demo) addresses(count int) ([]string, error) {
	addresses := make([]string, count)
	for i := range addresses {
		address, err := d.address()
		if err != nil {
			return nil, err
		}
		addresses[i] = address
	}
	return addresses, nil
}

func (d *demo) address() (string, error) {
	if d.nextPort == 0 {
		return harness.ReserveAddress()
	}
	address := fmt.Sprint("127.0.0.1:", d.nextPort)
	d.nextPort++
	// Another program's server must not be taken for ours.
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	return address, listener.Close()
}
