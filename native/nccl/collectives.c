/* The table's collectives, on libnccl. */
#include "plugin.h"

/*
 * Each type as `lanes` elements of an NCCL type. NCCL has no bool, 16-bit integer or complex type,
 * but bytes carry all of them, order bools rightly, and floats sum the parts of a complex number.
 */
static const struct {
  ncclDataType_t type;
  size_t lanes;
} TYPES[] = {
    [BOOL] = {K_ncclUint8, 1},         [UINT8] = {K_ncclUint8, 1},
    [UINT16] = {K_ncclUint8, 2},       [UINT32] = {K_ncclUint32, 1},
    [UINT64] = {K_ncclUint64, 1},      [INT8] = {K_ncclInt8, 1},
    [INT16] = {K_ncclUint8, 2},        [INT32] = {K_ncclInt32, 1},
    [INT64] = {K_ncclInt64, 1},        [FLOAT16] = {K_ncclFloat16, 1},
    [FLOAT32] = {K_ncclFloat32, 1},    [FLOAT64] = {K_ncclFloat64, 1},
    [BFLOAT16] = {K_ncclBfloat16, 1},  [COMPLEX64] = {K_ncclFloat32, 2},
    [COMPLEX128] = {K_ncclFloat64, 2},
};

static const ncclRedOp_t OPS[] = {
    [SUM] = K_ncclSum, [AVG] = K_ncclAvg,      [MAX] = K_ncclMax,
    [MIN] = K_ncclMin, [PRODUCT] = K_ncclProd,
};

#define ELEMENTS(count, of) (count) * TYPES[of].lanes, TYPES[of].type

#define QUEUE(function, comm, stream, ...) \
  check_nccl_result(nccl.function(__VA_ARGS__, (comm)->active, (CUstream)(stream)))

static C_Status query_reduction(C_DataType type, C_CCLReduceOp op) {
  (void)op;
  return type == INT16 || type == UINT16 ? C_FAILED : C_SUCCESS;
}

static C_Status group_start(void) { return check_nccl_result(nccl.ncclGroupStart()); }

static C_Status group_end(void) { return check_nccl_result(nccl.ncclGroupEnd()); }

static C_Status all_reduce(void *send, void *recv, size_t count, C_DataType type, C_CCLReduceOp op,
                           C_CCLComm comm, C_Stream stream) {
  return QUEUE(ncclAllReduce, comm, stream, send, recv, ELEMENTS(count, type), OPS[op]);
}

static C_Status broadcast(void *buf, size_t count, C_DataType type, size_t root, C_CCLComm comm,
                          C_Stream stream) {
  return QUEUE(ncclBroadcast, comm, stream, buf, buf, ELEMENTS(count, type), root);
}

static C_Status reduce(void *send, void *recv, size_t count, C_DataType type, C_CCLReduceOp op,
                       size_t root, C_CCLComm comm, C_Stream stream) {
  return QUEUE(ncclReduce, comm, stream, send, recv, ELEMENTS(count, type), OPS[op], root);
}

static C_Status all_gather(void *send, void *recv, size_t count, C_DataType type, C_CCLComm comm,
                           C_Stream stream) {
  return QUEUE(ncclAllGather, comm, stream, send, recv, ELEMENTS(count, type));
}

static C_Status reduce_scatter(void *send, void *recv, size_t count, C_DataType type,
                               C_CCLReduceOp op, C_CCLComm comm, C_Stream stream) {
  return QUEUE(ncclReduceScatter, comm, stream, send, recv, ELEMENTS(count, type), OPS[op]);
}

static C_Status send_to(void *buf, size_t count, C_DataType type, size_t peer, C_CCLComm comm,
                        C_Stream stream) {
  return QUEUE(ncclSend, comm, stream, buf, ELEMENTS(count, type), peer);
}

static C_Status recv_from(void *buf, size_t count, C_DataType type, size_t peer, C_CCLComm comm,
                          C_Stream stream) {
  return QUEUE(ncclRecv, comm, stream, buf, ELEMENTS(count, type), peer);
}

void add_collectives(XcclInterface *table) {
  table->xccl_all_reduce = all_reduce;
  table->xccl_broadcast = broadcast;
  table->xccl_reduce = reduce;
  table->xccl_all_gather = all_gather;
  table->xccl_reduce_scatter = reduce_scatter;
  table->xccl_send = send_to;
  table->xccl_recv = recv_from;
  table->xccl_group_start = group_start;
  table->xccl_group_end = group_end;
  table->xccl_query_reduction = query_reduction;
}
