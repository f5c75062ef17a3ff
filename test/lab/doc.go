// Package lab runs the real binary against the kernel's RDMA stack: QEMU guests
// with Soft-RoCE, cabled to a switch on the host that can slow, delay or drop
// their traffic. Run it with `make test-lab`.
//
// Guests are emulated in software, so the suite needs neither root nor KVM. The
// kernel is Debian's, downloaded once into the user's cache directory.
package lab
