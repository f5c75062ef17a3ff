// Sends what a program would send to a umad device, a fwctl node or a netlink
// socket to the test instead, which listens on sockets of those names in $RESPONDERS.
//
// It is preloaded into mstlink and ethtool. With -DWHOLE_LIBRARY it is a libibumad for the exporter.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <linux/netlink.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static int responder(const char *name) {
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", getenv("RESPONDERS"), name);
	int fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET, 0);
	if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0) return fd;
	close(fd);
	return -EIO;
}

int umad_init(void) { return 0; }
int umad_open_port(const char *device, int port) { return responder("umad"); }
int umad_close_port(int fd) { return close(fd); }
int umad_register(int fd, int class, int version, uint8_t rmpp, long methods[16 / sizeof(long)]) { return class % 32; }
int umad_unregister(int fd, int agent) { return 0; }
int umad_poll(int fd, int wait) { return poll(&(struct pollfd){fd, POLLIN}, 1, wait) == 1 ? 0 : -ETIMEDOUT; }

int umad_send(int fd, int agent, void *buffer, int length, int timeout, int retries) {
	return write(fd, (char *)buffer + umad_size(), 256) < 0 ? -EIO : 0;
}

int umad_recv(int fd, void *buffer, int *length, int wait) {
	if (umad_poll(fd, wait)) return -ETIMEDOUT;
	((struct ib_user_mad *)buffer)->status = 0;
	*length = read(fd, (char *)buffer + umad_size(), 256);
	return 0;
}

#ifdef WHOLE_LIBRARY

size_t umad_size(void) { return sizeof(struct ib_user_mad); }
int umad_status(void *buffer) { return ((struct ib_user_mad *)buffer)->status; }
int umad_set_addr(void *buffer, int lid, int queue_pair, int level, int key) { return 0; }

#else

static int fwctl_fd = -1, netlink_fd = -1;

// mstlink's data files are where its package was unpacked.
static const char *unpacked(const char *path, char *room) {
	if (strstr(path, "/usr/share/mstflint") != path) return path;
	snprintf(room, 4096, "%s%s", getenv("UNPACKED"), path);
	return room;
}

FILE *fopen(const char *path, const char *mode) {
	char room[4096];
	FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
	return next(unpacked(path, room), mode);
}

int open(const char *path, int flags, int mode) {
	char room[4096];
	if (strstr(path, "/dev/fwctl/") == path) return fwctl_fd = responder("fwctl");
	return syscall(SYS_openat, -100 /* AT_FDCWD */, unpacked(path, room), flags, mode);
}

FILE *fopen64(const char *, const char *) __attribute__((alias("fopen")));
int open64(const char *, int, int) __attribute__((alias("open")));
int __open_2(const char *path, int flags) { return open(path, flags, 0); }
int __open64_2(const char *path, int flags) { return open(path, flags, 0); }

int ioctl(int fd, unsigned long command, void *argument) {
	if (fd != fwctl_fd) return syscall(SYS_ioctl, fd, command, argument);
	struct { uint32_t size, scope, in_length, out_length; void *in, *out; } *rpc = argument;
	return write(fd, rpc->in, rpc->in_length) < 0 || read(fd, rpc->out, rpc->out_length) < 0 ? -1 : 0;
}

int socket(int domain, int type, int protocol) {
	if (domain == AF_NETLINK && protocol == NETLINK_GENERIC) return netlink_fd = responder("netlink");
	return syscall(SYS_socket, domain, type, protocol);
}

// ethtool reaches netlink through libmnl.
int mnl_socket_bind(void *socket, unsigned groups, pid_t pid) { return 0; }
int mnl_socket_setsockopt(void *socket, int type, void *value, socklen_t length) { return 0; }
ssize_t mnl_socket_sendto(void *socket, const void *message, size_t length) { return write(netlink_fd, message, length); }
ssize_t mnl_socket_recvfrom(void *socket, void *room, size_t length) { return read(netlink_fd, room, length); }

#endif
