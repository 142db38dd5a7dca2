/* The table's collectives, on libnccl. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../shim/dl.h"
#include "plugin.h"

static struct { NCCL_FUNCTIONS(DECLARE_POINTER) } nccl;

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

/* "In progress" is success here: the caller polls xccl_comm_async_error after every call. */
static C_Status check(ncclResult_t result) {
  if (result == K_ncclSuccess || result == K_ncclInProgress) return C_SUCCESS;
  const char *detail = nccl.ncclGetLastError(NULL);
  return report(result == K_ncclRemoteError ? C_FAILED : C_INTERNAL_ERROR, "%s%s%s",
                nccl.ncclGetErrorString(result), *detail ? ": " : "", detail);
}

#define QUEUE(function, comm, stream, ...) \
  check(nccl.function(__VA_ARGS__, (ncclComm_t)(comm), (CUstream)(stream)))

static C_Status get_unique_id_size(size_t *size) {
  *size = sizeof(ncclUniqueId);
  return C_SUCCESS;
}

static C_Status get_unique_id(C_CCLRootId *id) { return check(nccl.ncclGetUniqueId(id->data)); }

static C_Status comm_init_rank(size_t nranks, C_CCLRootId *id, size_t rank, C_CCLComm *comm) {
  ncclUniqueId copy;
  memcpy(&copy, id->data, sizeof copy);
  XcclNcclConfig config = {sizeof config, XCCL_NCCL_CONFIG_MAGIC, XCCL_OLDEST_NCCL, .blocking = 0};
  return check(
      nccl.ncclCommInitRankConfig((ncclComm_t *)comm, nranks, copy, rank, (ncclConfig_t *)&config));
}

static C_Status destroy_comm(C_CCLComm comm) {
  return check(nccl.ncclCommDestroy((ncclComm_t)comm));
}

static C_Status comm_abort(C_CCLComm comm) { return check(nccl.ncclCommAbort((ncclComm_t)comm)); }

static C_Status comm_async_error(C_CCLComm comm) {
  ncclResult_t state;
  ncclResult_t result = nccl.ncclCommGetAsyncError((ncclComm_t)comm, &state);
  if (result != K_ncclSuccess) state = result;
  return state == K_ncclInProgress ? C_WARNING : check(state);
}

static C_Status query_reduction(C_DataType type, C_CCLReduceOp op) {
  (void)op;
  return type == INT16 || type == UINT16 ? C_FAILED : C_SUCCESS;
}

static C_Status group_start(void) { return check(nccl.ncclGroupStart()); }

static C_Status group_end(void) { return check(nccl.ncclGroupEnd()); }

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

static C_Status describe(char *text, size_t size) {
  int version = 0;
  nccl.ncclGetVersion(&version);
  size_t used =
      snprintf(text, size, "NCCL %d.%d.%d, ", version / 10000, version / 100 % 100, version % 100);
  return used < size ? describe_devices(text + used, size - used) : C_SUCCESS;
}

static C_Status load_nccl(void) {
  const char *path = nccl_path();
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    return report(C_FAILED,
                  "%s. Install NCCL, and put it and the libraries that it needs on "
                  "LD_LIBRARY_PATH, or name the file in XCCL_NCCL_LIBRARY",
                  dlerror());
  }
#define RESOLVE(result, name, ...)          \
  if (!(nccl.name = dlsym(library, #name))) \
    return report(C_FAILED, "%s has no " #name "; NCCL 2.14 or later is needed", path);
  NCCL_FUNCTIONS(RESOLVE)
  return C_SUCCESS;
}

C_Status add_collectives(XcclInterface *table) {
  C_Status status = load_nccl();
  if (status != C_SUCCESS) return status;
  /* This variable overrides the config, and makes NCCL's calls wait for other ranks. */
  const char *blocking = getenv("NCCL_COMM_BLOCKING");
  table->flags = blocking && strcmp(blocking, "0") ? 0 : XCCL_NONBLOCKING;
  table->xccl_get_unique_id_size = get_unique_id_size;
  table->xccl_get_unique_id = get_unique_id;
  table->xccl_comm_init_rank = comm_init_rank;
  table->xccl_destroy_comm = destroy_comm;
  table->xccl_all_reduce = all_reduce;
  table->xccl_broadcast = broadcast;
  table->xccl_reduce = reduce;
  table->xccl_all_gather = all_gather;
  table->xccl_reduce_scatter = reduce_scatter;
  table->xccl_send = send_to;
  table->xccl_recv = recv_from;
  table->xccl_group_start = group_start;
  table->xccl_group_end = group_end;
  table->xccl_comm_abort = comm_abort;
  table->xccl_comm_async_error = comm_async_error;
  table->xccl_query_reduction = query_reduction;
  table->describe = describe;
  return C_SUCCESS;
}
