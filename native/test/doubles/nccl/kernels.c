/*
 * Test double of libnccl: what NCCL's kernels do. When the real library launches one, the calls
 * that it was given for that stream are queued there. As on a GPU, ranks compare nothing, a dead
 * peer is not noticed, and a kernel that cannot finish lasts until NCCL raises its abort flag.
 */
#include "library.h"

enum { POLL_MICROSECONDS = 200, DEVICE_COMM_WORDS = 32 };

/* The calls of one group, or a lone call. */
typedef struct Kernel {
  Comm *comm;
  CUstream stream;
  CUcontext context;
  Call *first, *last;
  Fault fault;
  const char *faulty_call;
  const volatile uint32_t *abort_flag;
} Kernel;

void kernel_add(Comm *comm, CUstream stream, Call call, Fault fault, const char *name) {
  LOCK(&comms_lock);
  if (!comm->pending) {
    comm->references++;
    comm->pending = double_calloc(sizeof(Kernel));
    *comm->pending = (Kernel){.comm = comm, .stream = stream, .context = double_context()};
  }
  Kernel *kernel = comm->pending;
  Call *added = memcpy(double_calloc(sizeof call), &call, sizeof call);
  *(kernel->last ? &kernel->last->next : &kernel->first) = added;
  kernel->last = added;
  if (fault) kernel->fault = fault, kernel->faulty_call = name;
}

static void discard(Kernel *kernel) {
  for (Call *call; (call = kernel->first); free(call)) {
    kernel->first = call->next;
    double_release(&call->send);
    double_release(&call->recv);
  }
  comm_release(kernel->comm);
  free(kernel);
}

void kernel_drop_pending(Comm *comm) {
  LOCK(&comms_lock);
  if (comm->pending) discard(comm->pending);
  comm->pending = NULL;
}

static int run_collective(Call *call, Mesh *mesh) {
  char *send = call->send.data, *recv = call->recv.data;
  switch (call->operation) {
    case ALL_REDUCE:
      return mesh_all_reduce(mesh, send, recv, call->bytes, call->fold, call->op);
    case BROADCAST:
      return mesh_broadcast(mesh, send, recv, call->bytes, call->peer);
    case REDUCE:
      return mesh_reduce(mesh, send, recv, call->bytes, call->fold, call->op, call->peer);
    case ALL_GATHER:
      return mesh_all_gather(mesh, send, recv, call->bytes);
    default:
      return mesh_reduce_scatter(mesh, send, recv, call->bytes, call->fold, call->op);
  }
}

/*
 * NCCL runs a group's sends and receives in batches, each with at most one send to a peer and one
 * receive from it, and a batch ends before the next starts.
 */
static int run_batches(Kernel *kernel, Mesh *mesh) {
  for (size_t batch = 0;; batch++) {
    MeshTransfer transfers[2 * MESH_MOST_RANKS];
    size_t count = 0, earlier[MESH_MOST_RANKS][2] = {0};
    for (Call *call = kernel->first; call; call = call->next) {
      bool sends = call->operation == SEND;
      if (call->operation >= SEND && earlier[call->peer][sends]++ == batch)
        transfers[count++] = (MeshTransfer){call->peer, sends,
                                            sends ? call->send.data : call->recv.data, call->bytes};
    }
    if (!count) return 0;
    TRY(mesh_exchange(mesh, transfers, count));
  }
}

static bool is_aborted(Kernel *kernel) {
  return kernel->comm->ended || (kernel->abort_flag && *kernel->abort_flag);
}

static int move_data(Kernel *kernel) {
  Comm *comm = kernel->comm;
  while (!comm->joined && !is_aborted(kernel)) usleep(POLL_MICROSECONDS);
  if (is_aborted(kernel)) return ECANCELED;
  for (Call *call = kernel->first; call; call = call->next)
    if (call->operation < SEND) TRY(run_collective(call, &comm->mesh));
  return run_batches(kernel, &comm->mesh);
}

static void watch_flag(Comm *comm, const volatile uint32_t *flag) {
  LOCK(&comm->lock);
  comm->abort_flag = flag;
}

static void run(void *argument) {
  Kernel *kernel = argument;
  Comm *comm = kernel->comm;
  watch_flag(comm, kernel->abort_flag);
  if (kernel->fault == FAULT_ASYNC || kernel->fault == FAULT_CUT) {
    comm->faulty_call = kernel->faulty_call;
    comm->fault = kernel->fault;
  }
  if (kernel->fault || move_data(kernel))
    while (!is_aborted(kernel)) usleep(POLL_MICROSECONDS);
  watch_flag(comm, NULL);
  discard(kernel);
}

/*
 * A kernel's arguments start with the address of the communicator's state on the device. Its layout
 * differs between versions, but only the abort flag is a pointer to four bytes of pinned memory.
 */
static CUresult find_abort_flag(const CUdeviceptr *arguments, Kernel *kernel) {
  Hold state;
  TRY(double_hold(__func__, MEMORY, arguments[0], DEVICE_COMM_WORDS * sizeof(void *), &state));
  for (size_t i = 0, bytes; i < DEVICE_COMM_WORDS; i++) {
    uint32_t *pointer = ((uint32_t **)state.data)[i];
    if (double_find_range(PINNED, (uintptr_t)pointer, NULL, &bytes) && bytes == sizeof *pointer)
      kernel->abort_flag = pointer;
  }
  double_release(&state);
  return kernel->abort_flag ? CUDA_SUCCESS : double_violation(__func__, "there is no abort flag");
}

static Kernel *take_pending(CUstream stream) {
  LOCK(&comms_lock);
  for (Comm *comm = comms; comm; comm = comm->next) {
    Kernel *kernel = comm->pending;
    if (kernel && kernel->stream == stream && kernel->context == double_context()) {
      comm->pending = NULL;
      return kernel;
    }
  }
  return NULL;
}

/* If NCCL cuts a group into several kernels, the first does all the work. */
CUresult kernel_launch(CUstream stream, const void *arguments) {
  Kernel *kernel = idle_kernels ? NULL : take_pending(stream);
  if (!kernel) return CUDA_SUCCESS;
  CUresult result = arguments ? find_abort_flag(arguments, kernel) : CUDA_SUCCESS;
  if (!result) result = double_enqueue(__func__, stream, run, kernel);
  if (result) discard(kernel);
  return result;
}
