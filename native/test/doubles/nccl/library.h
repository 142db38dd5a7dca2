/*
 * What the files of the libnccl test double share. The double passes every call to the real NCCL,
 * and adds two things: faults that a test asks for, and the work of NCCL's kernels, which cannot
 * run without a GPU. The example plugin's mesh moves their data.
 */
#ifndef XCCL_DOUBLE_LIBRARY_H
#define XCCL_DOUBLE_LIBRARY_H

#include "../../../example/mesh.h"
#include "../cuda/driver.h"

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

/* load.c */

void *real_function(const char *name);

/* The real library's function of this name. */
#define REAL(name)                                  \
  ({                                                \
    static _Atomic(__typeof__(&name)) function;     \
    if (!function) function = real_function(#name); \
    function;                                       \
  })

/* Whether calls only pass through and kernels do nothing, so that the host's share can be timed. */
extern bool idle_kernels;

/* faults.c */

/* Those from FAULT_ASYNC on strike in a kernel, and the earlier ones in the call itself. */
typedef enum {
  NO_FAULT,
  FAULT_ERROR,
  FAULT_MUTE,
  FAULT_REMOTE,
  FAULT_ASYNC,
  FAULT_CUT,
  FAULT_HANG
} Fault;

/* The rank of a call that has no communicator, which only `*` matches. */
enum { NO_RANK = -1 };

/* Stops or kills this process, if that is what the test asks for. */
Fault fault_for(const char *call, int rank);
/* The error of a fault, whose text ncclGetLastError then gives. */
ncclResult_t fault_error(Fault fault, const char *call);
/* For a call that launches no kernel: a fault fails it at once, or it never returns. */
ncclResult_t inject_now(const char *call, int rank);
/* Fails a call that the double of libcuda has found fault with. */
ncclResult_t usage(CUresult result);

/* reductions.c */

typedef struct {
  size_t bytes;
  MeshFold *fold;
} Type;

/* NULL for one that the double lacks. */
const Type *type_of(ncclDataType_t type);

/* communicators.c */

/* What the double keeps for a communicator, and for the one that has been split from it. */
typedef struct Comm {
  struct Comm *next;
  ncclComm_t parent, child;
  /* Where a split that is in progress will store the child. */
  ncclComm_t *child_slot;
  int rank, ranks;
  MeshId id;
  Mesh mesh;
  /* One for being listed, one for its thread, and one for each kernel. */
  _Atomic int references;
  _Atomic bool joined, ended;
  /* The calls that NCCL has been given and has not launched. */
  struct Kernel *pending;
  /* An injected error that a kernel has met, and the call that it came from. */
  _Atomic Fault fault;
  const char *faulty_call;

  pthread_mutex_t lock;
  /* While a kernel runs: the flag by which NCCL tells it to stop. */
  const volatile uint32_t *abort_flag;
} Comm;

/* Guards the list of communicators, and each one's `pending`. */
extern pthread_mutex_t comms_lock;
extern Comm *comms;

ncclResult_t comm_find(const char *call, ncclComm_t handle, Comm **comm);
void comm_release(Comm *comm);

/* kernels.c */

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

/* Adds a call to those that NCCL's next kernel on the stream will run. */
void kernel_add(Comm *comm, CUstream stream, Call call, Fault fault, const char *name);
/* Forgets calls for which NCCL has launched nothing. */
void kernel_drop_pending(Comm *comm);
KernelLauncher kernel_launch;

#endif
