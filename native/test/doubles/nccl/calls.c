/* Test double of libnccl: checks each transfer's buffers, and notes it for the kernel to come. */
#include "library.h"

typedef struct {
  Operation operation;
  const void *send, *recv;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t op;
  int peer;
} Request;

/* This thread's open groups, and the communicator that its last call was for. */
static _Thread_local int depth;
static _Thread_local Comm *last_used;

#define VIOLATION(...) usage(double_violation(__VA_ARGS__))

static ncclResult_t hold(const char *name, const void *buffer, size_t bytes, size_t alignment,
                         Hold *into) {
  if (!bytes) return ncclSuccess;
  if ((uintptr_t)buffer % alignment)
    return VIOLATION(name, "%p is not aligned for elements of %zu bytes", buffer, alignment);
  return usage(double_hold(name, MEMORY, (uintptr_t)buffer, bytes, into));
}

/* Makes the checks that NCCL leaves out, and that a real kernel would fail by crashing. */
static ncclResult_t prepare(const char *name, Request r, const Comm *comm, Call *call) {
  const Type *type = type_of(r.type);
  if (!type) return VIOLATION(name, "unknown type %u", r.type);
  size_t bytes = r.count * type->bytes, send_bytes = bytes, recv_bytes = bytes;
  *call = (Call){
      .operation = r.operation, .bytes = bytes, .fold = type->fold, .op = r.op, .peer = r.peer};

  uintptr_t send = (uintptr_t)r.send, recv = (uintptr_t)r.recv, send_in_place = recv;
  if (r.operation == ALL_GATHER) recv_bytes *= comm->ranks, send_in_place += comm->rank * bytes;
  if (r.operation == REDUCE_SCATTER) send_bytes *= comm->ranks, send_in_place -= comm->rank * bytes;
  if (r.operation == RECV || (r.operation == BROADCAST && comm->rank != r.peer)) send_bytes = 0;
  if (r.operation == SEND || (r.operation == REDUCE && comm->rank != r.peer)) recv_bytes = 0;
  if (send_bytes && recv_bytes && send != send_in_place &&
      overlap(send, send_bytes, recv, recv_bytes))
    return VIOLATION(name, "the buffers overlap but are not in place");
  TRY(hold(name, r.send, send_bytes, type->bytes, &call->send));
  ncclResult_t result = hold(name, r.recv, recv_bytes, type->bytes, &call->recv);
  if (result) double_release(&call->send);
  return result;
}

static ncclResult_t note(const char *name, Request request, ncclComm_t handle, CUstream stream) {
  if (idle_kernels || !request.count) return ncclSuccess;
  Comm *comm;
  TRY(comm_find(name, handle, &comm));
  TRY(usage(double_check_stream(name, stream)));
  Fault fault = fault_for(name, comm->rank);
  if (fault && fault < FAULT_ASYNC) return fault_error(fault, name);
  Call call;
  TRY(prepare(name, request, comm, &call));
  kernel_add(last_used = comm, stream, call, fault, name);
  return ncclSuccess;
}

/* Once NCCL is done with a call or group, it will launch nothing more for it. */
static ncclResult_t finish(ncclResult_t result) {
  if (depth) return result;
  if (last_used && result != ncclInProgress) kernel_drop_pending(last_used);
  last_used = NULL;
  return result;
}

ncclResult_t ncclGroupStart(void) {
  depth++;
  return REAL(ncclGroupStart)();
}

ncclResult_t ncclGroupEnd(void) {
  depth--;
  return finish(REAL(ncclGroupEnd)());
}

/* Notes the request, and then calls the real function with the other arguments. */
#define FORWARD(name, request, ...) \
  (note(#name, request, comm, stream) ?: finish(REAL(name)(__VA_ARGS__, comm, stream)))

ncclResult_t ncclAllReduce(const void *send, void *recv, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  Request request = {ALL_REDUCE, send, recv, count, type, op, 0};
  return FORWARD(ncclAllReduce, request, send, recv, count, type, op);
}

ncclResult_t ncclBroadcast(const void *send, void *recv, size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, cudaStream_t stream) {
  Request request = {BROADCAST, send, recv, count, type, 0, root};
  return FORWARD(ncclBroadcast, request, send, recv, count, type, root);
}

ncclResult_t ncclReduce(const void *send, void *recv, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  Request request = {REDUCE, send, recv, count, type, op, root};
  return FORWARD(ncclReduce, request, send, recv, count, type, op, root);
}

ncclResult_t ncclAllGather(const void *send, void *recv, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  Request request = {ALL_GATHER, send, recv, count, type, 0, 0};
  return FORWARD(ncclAllGather, request, send, recv, count, type);
}

ncclResult_t ncclReduceScatter(const void *send, void *recv, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  Request request = {REDUCE_SCATTER, send, recv, count, type, op, 0};
  return FORWARD(ncclReduceScatter, request, send, recv, count, type, op);
}

ncclResult_t ncclSend(const void *send, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  Request request = {SEND, send, NULL, count, type, 0, peer};
  return FORWARD(ncclSend, request, send, count, type, peer);
}

ncclResult_t ncclRecv(void *recv, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  Request request = {RECV, NULL, recv, count, type, 0, peer};
  return FORWARD(ncclRecv, request, recv, count, type, peer);
}
