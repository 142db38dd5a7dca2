/* What the files of the libnccl test double share. The example plugin's mesh moves its data. */
#ifndef XCCL_DOUBLE_LIBRARY_H
#define XCCL_DOUBLE_LIBRARY_H

#include "../../../example/mesh.h"
#include "../cuda/driver.h"

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

/* errors.c */

typedef enum { INJECT_NOTHING, INJECT_ERROR, INJECT_ASYNC, INJECT_CUT, INJECT_HANG } Injection;

/* The rank of a call that has no communicator, which only `*` matches. */
enum { NO_RANK = -1 };

Injection injection_for(const char *call, int rank);
ncclResult_t injected_failure(const char *call);
/* For a call that queues no work: any injection fails it at once, or never returns. */
ncclResult_t inject_now(const char *call, int rank);
/* Keeps the text for ncclGetLastError, and returns `result`. */
__attribute__((format(printf, 2, 3))) ncclResult_t fail(ncclResult_t result, const char *format,
                                                        ...);

/* A check of the driver's, or a violation, as NCCL's result. */
static inline ncclResult_t usage(CUresult result) {
  return result ? ncclInvalidUsage : ncclSuccess;
}
#define VIOLATION(...) usage(double_violation(__VA_ARGS__))

/* reductions.c */

typedef struct {
  size_t bytes;
  MeshFold *fold;
} Type;

/* NULL for one that the double lacks. */
const Type *type_of(ncclDataType_t type);

/* calls.c */

typedef enum { ALL_REDUCE, BROADCAST, REDUCE, ALL_GATHER, REDUCE_SCATTER, SEND, RECV } Operation;

/* One checked call. It holds its buffers from then until it has run or is dropped. */
typedef struct Call {
  struct Call *next;
  Operation operation;
  Hold send, recv;
  size_t bytes;
  MeshFold *fold;
  ncclRedOp_t op;
  /* Or the root. */
  int peer;
} Call;

/* The calls of one group, or a lone call: one piece of work on a stream. */
typedef struct {
  ncclComm_t comm;
  CUstream stream;
  Call *first, *last;
  size_t count;
  /* The call to blame for a failure, and what was injected into it. */
  const char *name;
  Injection injection;
  uint64_t turn;
} Job;

/* jobs.c */

/* Returns as the functions of mesh.h do. */
int job_move_data(Job *job, Mesh *mesh);
void job_free(Job *job);

/* communicators.c */

/* Whether a transfer may be issued now. If so, this gives the rank and the number of ranks. */
ncclResult_t comm_admit(const char *call, ncclComm_t comm, int *rank, int *ranks);
/* Makes an error, with this thread's last text, stick to the communicator, and returns it. */
ncclResult_t comm_spoil(ncclComm_t comm, ncclResult_t error);
/* Takes the job, and puts it on its stream now or later. */
ncclResult_t comm_issue(Job *job);

#endif
