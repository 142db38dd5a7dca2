/* Test double of libnccl: checks transfers and gathers them into jobs. A lone call is a group of
 * one. */
#include "library.h"

typedef struct {
  Operation operation;
  const void *send, *recv;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t op;
  int peer;
} Request;

static _Thread_local struct {
  int depth;
  Job *job;
  ncclResult_t error;
} group;

static ncclResult_t hold(const char *name, const void *buffer, size_t bytes, size_t alignment,
                         Hold *into) {
  if (!bytes) return ncclSuccess;
  if ((uintptr_t)buffer % alignment)
    return VIOLATION(name, "%p is not aligned for elements of %zu bytes", buffer, alignment);
  return usage(double_hold(name, MEMORY, (uintptr_t)buffer, bytes, into));
}

static ncclResult_t prepare(const char *name, Request r, int rank, int ranks, Call *call) {
  const Type *type = type_of(r.type);
  if (!type) return VIOLATION(name, "unknown type %u", r.type);
  if (r.op > ncclAvg) return VIOLATION(name, "unknown reduction %u", r.op);
  if (r.peer < 0 || r.peer >= ranks)
    return VIOLATION(name, "%d is not one of %d ranks", r.peer, ranks);
  if (r.count > SIZE_MAX / type->bytes / ranks) return VIOLATION(name, "the count overflows");
  size_t bytes = r.count * type->bytes, send_bytes = bytes, recv_bytes = bytes;
  *call = (Call){
      .operation = r.operation, .bytes = bytes, .fold = type->fold, .op = r.op, .peer = r.peer};

  uintptr_t send = (uintptr_t)r.send, recv = (uintptr_t)r.recv, send_in_place = recv;
  if (r.operation == ALL_GATHER) recv_bytes *= ranks, send_in_place += rank * bytes;
  if (r.operation == REDUCE_SCATTER) send_bytes *= ranks, send_in_place -= rank * bytes;
  if (r.operation == RECV || (r.operation == BROADCAST && rank != r.peer)) send_bytes = 0;
  if (r.operation == SEND || (r.operation == REDUCE && rank != r.peer)) recv_bytes = 0;
  TRY(hold(name, r.send, send_bytes, type->bytes, &call->send));
  TRY(hold(name, r.recv, recv_bytes, type->bytes, &call->recv));
  if (send_bytes && recv_bytes && send != send_in_place &&
      overlap(send, send_bytes, recv, recv_bytes))
    return VIOLATION(name, "the buffers overlap but are not in place");
  return ncclSuccess;
}

static ncclResult_t inject(Job *job, const char *name, int rank) {
  if (job->injection) return ncclSuccess;
  job->name = name;
  job->injection = injection_for(name, rank);
  return job->injection == INJECT_ERROR ? injected_failure(name) : ncclSuccess;
}

static ncclResult_t add_to_job(const char *name, Request request, ncclComm_t comm, CUstream stream,
                               int rank, int ranks) {
  TRY(usage(double_check_stream(name, stream)));
  if (!group.job) {
    group.job = double_calloc(sizeof *group.job);
    *group.job = (Job){.comm = comm, .stream = stream};
  }
  Job *job = group.job;
  if (job->comm != comm || job->stream != stream)
    return VIOLATION(name, "the double's groups take one communicator and one stream");
  Call *call = double_calloc(sizeof *call);
  *(job->last ? &job->last->next : &job->first) = call;
  job->last = call;
  job->count++;
  TRY(prepare(name, request, rank, ranks, call));
  return inject(job, name, rank);
}

static ncclResult_t record(const char *name, Request request, ncclComm_t comm, CUstream stream) {
  int rank, ranks;
  TRY(comm_admit(name, comm, &rank, &ranks));
  return comm_spoil(comm, add_to_job(name, request, comm, stream, rank, ranks));
}

/* A failed call fails its whole group. */
static ncclResult_t issue_group(void) {
  Job *job = group.job;
  ncclResult_t error = group.error;
  group.job = NULL;
  group.error = ncclSuccess;
  if (job && !error) return comm_issue(job);
  if (job) job_free(job);
  return error;
}

static ncclResult_t submit(const char *name, Request request, ncclComm_t comm, CUstream stream) {
  ncclResult_t result = record(name, request, comm, stream);
  if (!group.error) group.error = result;
  return group.depth ? result : issue_group();
}

ncclResult_t ncclGroupStart(void) {
  TRY(inject_now(__func__, NO_RANK));
  group.depth++;
  return ncclSuccess;
}

static ncclResult_t check_group(const char *name, Job *job) {
  int rank, ranks;
  TRY(comm_admit(name, job->comm, &rank, &ranks));
  return comm_spoil(job->comm, inject(job, name, rank));
}

ncclResult_t ncclGroupEnd(void) {
  if (!group.depth) return VIOLATION(__func__, "this thread has no open group");
  if (--group.depth) return ncclSuccess;
  if (group.job && !group.error) group.error = check_group(__func__, group.job);
  return issue_group();
}

ncclResult_t ncclAllReduce(const void *send, void *recv, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  return submit(__func__, (Request){ALL_REDUCE, send, recv, count, type, op, 0}, comm, stream);
}

ncclResult_t ncclBroadcast(const void *send, void *recv, size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, cudaStream_t stream) {
  return submit(__func__, (Request){BROADCAST, send, recv, count, type, 0, root}, comm, stream);
}

ncclResult_t ncclReduce(const void *send, void *recv, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  return submit(__func__, (Request){REDUCE, send, recv, count, type, op, root}, comm, stream);
}

ncclResult_t ncclAllGather(const void *send, void *recv, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  return submit(__func__, (Request){ALL_GATHER, send, recv, count, type, 0, 0}, comm, stream);
}

ncclResult_t ncclReduceScatter(const void *send, void *recv, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  return submit(__func__, (Request){REDUCE_SCATTER, send, recv, count, type, op, 0}, comm, stream);
}

ncclResult_t ncclSend(const void *send, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  return submit(__func__, (Request){SEND, send, NULL, count, type, 0, peer}, comm, stream);
}

ncclResult_t ncclRecv(void *recv, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return submit(__func__, (Request){RECV, NULL, recv, count, type, 0, peer}, comm, stream);
}
