package verbs

// The structures and constants of <infiniband/verbs.h> on 64-bit Linux. A `c`
// tag gives a field's name there, and the system suite checks each offset and
// size against the header. Of structures that only the library allocates, just
// the leading fields are declared.

type cDevice struct {
	_         [24]byte
	name      [64]byte  `c:"name"`
	node      [64]byte  `c:"dev_name"`
	verbsPath [256]byte `c:"dev_path"`
	path      [256]byte `c:"ibdev_path"`
}

// cContext holds the provider's data path, which the header calls inline.
type cContext struct {
	_        [12]uintptr
	pollCQ   uintptr `c:"ops.poll_cq"`
	notifyCQ uintptr `c:"ops.req_notify_cq"`
	_        [12]uintptr
	postSend uintptr `c:"ops.post_send"`
	postRecv uintptr `c:"ops.post_recv"`
}

type cDeviceAttr struct {
	_              [18]uint64
	responderReads int32 `c:"max_qp_rd_atom"`
	_              [2]int32
	initiatorReads int32 `c:"max_qp_init_rd_atom"`
	_              [67]byte
	ports          uint8 `c:"phys_port_cnt"`
}

type cPortAttr struct {
	state     uint32 `c:"state"`
	_         uint32
	activeMTU uint32 `c:"active_mtu"`
	gids      int32  `c:"gid_tbl_len"`
	_         [4]uint32
	pkeys     uint16 `c:"pkey_tbl_len"`
	lid       uint16 `c:"lid"`
	_         [10]byte
	linkLayer uint8 `c:"link_layer"`
	flags     uint8 `c:"flags"`
	// Later versions of the structure are longer.
	_ [80]byte
}

type cGIDEntry struct {
	_     [0]uint64
	gid   [16]byte `c:"gid"`
	index uint32   `c:"gid_index"`
	port  uint32   `c:"port_num"`
	kind  uint32   `c:"gid_type"`
	_     uint32
}

type cMR struct {
	_         [4]uintptr
	_         uint32
	localKey  uint32 `c:"lkey"`
	remoteKey uint32 `c:"rkey"`
}

type cChannel struct {
	_  uintptr
	fd int32 `c:"fd"`
}

type cQP struct {
	_      [6]uintptr
	_      uint32
	number uint32 `c:"qp_num"`
}

type cQPInitAttr struct {
	_          uintptr
	sendCQ     uintptr `c:"send_cq"`
	recvCQ     uintptr `c:"recv_cq"`
	_          uintptr
	maxSends   uint32 `c:"cap.max_send_wr"`
	maxRecvs   uint32 `c:"cap.max_recv_wr"`
	maxSendSGE uint32 `c:"cap.max_send_sge"`
	maxRecvSGE uint32 `c:"cap.max_recv_sge"`
	maxInline  uint32 `c:"cap.max_inline_data"`
	kind       uint32 `c:"qp_type"`
	signalAll  int32  `c:"sq_sig_all"`
}

type cQPAttr struct {
	_              [0]uint64
	state          uint32 `c:"qp_state"`
	_              uint32
	mtu            uint32 `c:"path_mtu"`
	_              [2]uint32
	receivePSN     uint32 `c:"rq_psn"`
	sendPSN        uint32 `c:"sq_psn"`
	remoteQP       uint32 `c:"dest_qp_num"`
	access         uint32 `c:"qp_access_flags"`
	_              [5]uint32
	remoteGID      [16]byte `c:"ah_attr.grh.dgid"`
	_              uint32
	gidIndex       uint8 `c:"ah_attr.grh.sgid_index"`
	hopLimit       uint8 `c:"ah_attr.grh.hop_limit"`
	trafficClass   uint8 `c:"ah_attr.grh.traffic_class"`
	_              uint8
	remoteLID      uint16 `c:"ah_attr.dlid"`
	serviceLevel   uint8  `c:"ah_attr.sl"`
	_              [2]uint8
	global         uint8 `c:"ah_attr.is_global"`
	pathPort       uint8 `c:"ah_attr.port_num"`
	_              [33]byte
	pkeyIndex      uint16 `c:"pkey_index"`
	_              [4]byte
	initiatorReads uint8 `c:"max_rd_atomic"`
	responderReads uint8 `c:"max_dest_rd_atomic"`
	rnrTimer       uint8 `c:"min_rnr_timer"`
	port           uint8 `c:"port_num"`
	timeout        uint8 `c:"timeout"`
	retries        uint8 `c:"retry_cnt"`
	rnrRetries     uint8 `c:"rnr_retry"`
	_              [7]byte
}

type cSGE struct {
	address  uint64 `c:"addr"`
	length   uint32 `c:"length"`
	localKey uint32 `c:"lkey"`
}

type cSendWR struct {
	id            uint64 `c:"wr_id"`
	_             uintptr
	segments      uintptr `c:"sg_list"`
	segmentCount  int32   `c:"num_sge"`
	opcode        Opcode  `c:"opcode"`
	flags         uint32  `c:"send_flags"`
	immediate     uint32  `c:"imm_data"`
	remoteAddress uint64  `c:"wr.rdma.remote_addr"`
	remoteKey     uint32  `c:"wr.rdma.rkey"`
	_             [76]byte
}

// cRecvWR stays zero: a write with immediate data needs no buffer.
type cRecvWR struct{ _ [4]uint64 }

// Completion is a finished work request: struct ibv_wc.
type Completion struct {
	id        uint64 `c:"wr_id"`
	status    uint32 `c:"status"`
	opcode    uint32 `c:"opcode"`
	vendor    uint32 `c:"vendor_err"`
	_         uint32
	immediate uint32 `c:"imm_data"`
	_         [20]byte
}

// Opcode is an operation on the peer's memory.
type Opcode uint32

// The opcodes. WriteAndNotify also completes a receive at the peer.
const (
	Write          Opcode = 0 // IBV_WR_RDMA_WRITE
	WriteAndNotify Opcode = 1 // IBV_WR_RDMA_WRITE_WITH_IMM
	Read           Opcode = 4 // IBV_WR_RDMA_READ
)

// Access says what may be done to a buffer.
type Access uint32

// The access flags. A provider ignores RelaxedOrdering unless it offers it.
const (
	localWrite      Access = 1 << 0  // IBV_ACCESS_LOCAL_WRITE
	RemoteWrite     Access = 1 << 1  // IBV_ACCESS_REMOTE_WRITE
	RemoteRead      Access = 1 << 2  // IBV_ACCESS_REMOTE_READ
	RelaxedOrdering Access = 1 << 20 // IBV_ACCESS_RELAXED_ORDERING
)

const (
	portActive      = 4 // IBV_PORT_ACTIVE
	layerEthernet   = 2 // IBV_LINK_LAYER_ETHERNET
	portRequiresGRH = 1 // IBV_QPF_GRH_REQUIRED
	gidRoCEv2       = 2 // IBV_GID_TYPE_ROCE_V2

	reliableConnection = 2      // IBV_QPT_RC
	sendInline         = 1 << 3 // IBV_SEND_INLINE
	completedReceive   = 1 << 7 // IBV_WC_RECV

	stateInit           = 1 // IBV_QPS_INIT
	stateReadyToReceive = 2 // IBV_QPS_RTR
	stateReadyToSend    = 3 // IBV_QPS_RTS

	setState          = 1 << 0  // IBV_QP_STATE
	setAccess         = 1 << 3  // IBV_QP_ACCESS_FLAGS
	setPKeyIndex      = 1 << 4  // IBV_QP_PKEY_INDEX
	setPort           = 1 << 5  // IBV_QP_PORT
	setAddress        = 1 << 7  // IBV_QP_AV
	setMTU            = 1 << 8  // IBV_QP_PATH_MTU
	setTimeout        = 1 << 9  // IBV_QP_TIMEOUT
	setRetries        = 1 << 10 // IBV_QP_RETRY_CNT
	setRNRRetries     = 1 << 11 // IBV_QP_RNR_RETRY
	setReceivePSN     = 1 << 12 // IBV_QP_RQ_PSN
	setInitiatorReads = 1 << 13 // IBV_QP_MAX_QP_RD_ATOMIC
	setRNRTimer       = 1 << 15 // IBV_QP_MIN_RNR_TIMER
	setSendPSN        = 1 << 16 // IBV_QP_SQ_PSN
	setResponderReads = 1 << 17 // IBV_QP_MAX_DEST_RD_ATOMIC
	setRemoteQP       = 1 << 20 // IBV_QP_DEST_QPN

	statusLocalProtection = 4  // IBV_WC_LOC_PROT_ERR
	statusFlushed         = 5  // IBV_WC_WR_FLUSH_ERR
	statusRemoteInvalid   = 9  // IBV_WC_REM_INV_REQ_ERR
	statusRemoteAccess    = 10 // IBV_WC_REM_ACCESS_ERR
	statusRetriesExceeded = 12 // IBV_WC_RETRY_EXC_ERR
)
