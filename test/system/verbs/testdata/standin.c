// A stand-in for libibverbs with two InfiniBand adapters, "near" and "far". It
// moves no data, completes each request at once and writes down what it is told.
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#undef ibv_query_port
#undef ibv_reg_mr

enum { RING = 2048, QPS = 4096 };

struct cq { struct ibv_cq cq; struct ibv_wc ring[RING]; unsigned head, tail; int armed; };
struct qp { struct ibv_qp qp; unsigned remote; };

static struct ibv_device devices[] = {{.name = "near"}, {.name = "far"}};
static const uint16_t pkeys[2][3] = {{0xffff, 0x0005, 0x8005}, {0xffff, 0x0005, 0}};
static struct qp *qps[QPS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char journal[1 << 16];
static _Atomic int objects, listings, cpuinfo_reads, next_qp, fail_in, hang, cut, largest, ethernet;

#define NOTE(...) do { \
	pthread_mutex_lock(&lock); \
	size_t used = strlen(journal); \
	snprintf(journal + used, sizeof journal - used, __VA_ARGS__); \
	pthread_mutex_unlock(&lock); \
} while (0)

const char *standin_journal(void) { return journal; }
int standin_objects(void) { return objects; }
int standin_listings(void) { return listings; }
int standin_cpuinfo_reads(void) { return cpuinfo_reads; }
int standin_largest(void) { return largest; }
void standin_hang(int on) { hang = on; }
void standin_cut(int on) { cut = on; }
// From now on the adapters are Ethernet ones with twelve ports, and near has this directory in sysfs. "" undoes it.
void standin_ethernet(const char *path) { ethernet = *path; strcpy(devices[0].ibdev_path, path); }
// The nth allocation or change of state from now fails; none does if n is 0.
void standin_reset(int n) { fail_in = n; largest = listings = journal[0] = 0; }

static int fails(void) {
	while (hang) usleep(1000);
	return --fail_in == 0;
}

static void *allocate(size_t size) {
	if (fails()) { errno = EIO; return NULL; }
	objects++;
	return calloc(1, size);
}

static int release(void *object) { objects--; free(object); return 0; }

static void complete(struct ibv_cq *queue, struct ibv_wc wc) {
	struct cq *cq = (struct cq *)queue;
	cq->ring[cq->tail++ % RING] = wc;
	if (cq->armed) eventfd_write(queue->channel->fd, 1);
	cq->armed = 0;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
	pthread_mutex_lock(&lock);
	struct qp *remote = cut ? NULL : qps[((struct qp *)qp)->remote];
	if (!remote) complete(qp->recv_cq, (struct ibv_wc){.status = IBV_WC_WR_FLUSH_ERR});
	if (wr->num_sge && (int)wr->sg_list->length > largest) largest = wr->sg_list->length;
	if (remote && wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		complete(remote->qp.recv_cq, (struct ibv_wc){.opcode = IBV_WC_RECV_RDMA_WITH_IMM, .imm_data = wr->imm_data});
	complete(qp->send_cq, (struct ibv_wc){.wr_id = wr->wr_id, .status = remote ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR});
	return pthread_mutex_unlock(&lock);
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) { return 0; }

// One completion a call is the costliest case for the caller.
static int poll_cq(struct ibv_cq *queue, int room, struct ibv_wc *wc) {
	struct cq *cq = (struct cq *)queue;
	pthread_mutex_lock(&lock);
	int ready = cq->head != cq->tail;
	if (ready) *wc = cq->ring[cq->head++ % RING];
	pthread_mutex_unlock(&lock);
	return ready;
}

static int notify_cq(struct ibv_cq *cq, int solicited) {
	pthread_mutex_lock(&lock);
	((struct cq *)cq)->armed = 1;
	return pthread_mutex_unlock(&lock);
}

struct ibv_device **ibv_get_device_list(int *count) {
	static struct ibv_device *list[] = {&devices[0], &devices[1], NULL};
	*count = 2;
	listings++;
	return list;
}

void ibv_free_device_list(struct ibv_device **list) {}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
	struct ibv_context *context = calloc(1, sizeof *context);
	objects++;
	if (!getenv("MLX5_STALL_CQ_POLL")) cpuinfo_reads++; // as the mlx5 provider would
	context->device = device;
	context->ops = (struct ibv_context_ops){.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq, .req_notify_cq = notify_cq};
	return context;
}

int ibv_close_device(struct ibv_context *context) { return release(context); }

static int is_far(struct ibv_context *context) { return context->device == &devices[1]; }

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr) {
	*attr = (struct ibv_device_attr){.max_qp_rd_atom = is_far(context) ? 8 : 16, .max_qp_init_rd_atom = 128, .phys_port_cnt = ethernet ? 12 : 2};
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr) {
	*(struct ibv_port_attr *)attr = (struct ibv_port_attr){
		.state = IBV_PORT_ACTIVE, .pkey_tbl_len = 3,
		.link_layer = ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND, .gid_tbl_len = ethernet ? 255 : 1,
		.lid = is_far(context) ? 700 : 3, .active_mtu = is_far(context) ? IBV_MTU_2048 : IBV_MTU_4096,
	};
	return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid) {
	*gid = (union ibv_gid){.raw = {0xfe, 0x80, [15] = 1 + is_far(context)}};
	return 0;
}

// Each port has 192.0.2.0 to 192.0.2.2. Like libibverbs, it refuses a buffer that no ioctl attribute can hold.
ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries, size_t room, uint32_t flags, size_t size) {
	if (room * size > UINT16_MAX || room < 36) return -EINVAL;
	for (int i = 0; i < 36; i++)
		entries[i] = (struct ibv_gid_entry){.gid.raw = {[10] = 0xff, 0xff, 192, 0, 2, i % 3}, .gid_index = i % 3, .port_num = 1 + i / 3, .gid_type = IBV_GID_TYPE_ROCE_V2};
	return 36;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey) {
	*pkey = htobe16(pkeys[is_far(context)][index]);
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
	struct ibv_pd *pd = allocate(sizeof *pd);
	if (pd) pd->context = context;
	return pd;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length, uint64_t iova, unsigned access) {
	NOTE("%s mr length=%zu write=%d read=%d relaxed=%d\n", pd->context->device->name, length,
	     !!(access & IBV_ACCESS_REMOTE_WRITE), !!(access & IBV_ACCESS_REMOTE_READ), !!(access & IBV_ACCESS_RELAXED_ORDERING));
	return allocate(sizeof(struct ibv_mr));
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) { abort(); }

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
	struct ibv_comp_channel *channel = allocate(sizeof *channel);
	if (channel) channel->fd = eventfd(0, EFD_SEMAPHORE);
	return channel;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *user, struct ibv_comp_channel *channel, int vector) {
	struct ibv_cq *cq = allocate(sizeof(struct cq));
	if (cq) cq->channel = channel;
	return cq;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr) {
	struct qp *qp = allocate(sizeof *qp);
	if (!qp) return NULL;
	qp->qp = (struct ibv_qp){.context = pd->context, .send_cq = attr->send_cq, .recv_cq = attr->recv_cq, .qp_num = next_qp++ % QPS};
	qps[qp->qp.qp_num] = qp;
	return &qp->qp;
}

// The masks are those that ibv_modify_qp(3) requires of a reliable connection.
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *a, int mask) {
	static const int required[] = {
		[IBV_QPS_INIT] = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT,
	};
	const char *name = qp->context->device->name;
	if (fails() || a->qp_state != qp->state + 1 || mask != required[a->qp_state]) return EINVAL;
	qp->state = a->qp_state;
	if (qp->state == IBV_QPS_INIT) NOTE("%s init port=%d pkey_index=%d\n", name, a->port_num, a->pkey_index);
	if (qp->state == IBV_QPS_RTR) {
		((struct qp *)qp)->remote = a->dest_qp_num;
		NOTE("%s rtr port=%d dlid=%d sl=%d global=%d mtu=%d reads=%d\n", name, a->ah_attr.port_num, a->ah_attr.dlid,
		     a->ah_attr.sl, a->ah_attr.is_global, 128 << a->path_mtu, a->max_dest_rd_atomic);
	}
	return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user) {
	eventfd_t count;
	return eventfd_read(channel->fd, &count);
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}

int ibv_destroy_qp(struct ibv_qp *qp) {
	pthread_mutex_lock(&lock);
	qps[qp->qp_num] = NULL;
	pthread_mutex_unlock(&lock);
	return release(qp);
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { close(channel->fd); return release(channel); }
int ibv_destroy_cq(struct ibv_cq *cq) { return release(cq); }
int ibv_dereg_mr(struct ibv_mr *mr) { return release(mr); }
int ibv_dealloc_pd(struct ibv_pd *pd) { return release(pd); }
