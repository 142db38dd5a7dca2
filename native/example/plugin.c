/*
 * An example plugin: it fills the table from the small library in mesh.h. It has no device, stream
 * or memory entries, so it is given host memory, and its entries block until they are done.
 */
#define _GNU_SOURCE
#include <pthread.h>

#include "mesh.h"
#include "xccl.h"

/* Init has no communicator to abort yet, so it needs a deadline of its own. */
enum { JOIN_TIMEOUT_MS = 120 * 1000 };

#define UNUSED __attribute__((unused))

/* Errors */

static _Thread_local int last_error;

static C_Status status_of(int error) {
  if (!error) return C_SUCCESS;
  last_error = error;
  return error == EINVAL ? C_ERROR : error == ENOMEM ? C_FAILED : C_INTERNAL_ERROR;
}

static C_Status get_last_error(char *text, size_t size) {
  snprintf(text, size, "example plugin: %s", strerror(last_error));
  return C_SUCCESS;
}

/* Types and reductions */

static const size_t BYTES[] = {
    [BOOL] = 1,    [UINT8] = 1,   [UINT16] = 2,   [UINT32] = 4,    [UINT64] = 8,
    [INT8] = 1,    [INT16] = 2,   [INT32] = 4,    [INT64] = 8,     [FLOAT16] = 2,
    [FLOAT32] = 4, [FLOAT64] = 8, [BFLOAT16] = 2, [COMPLEX64] = 8, [COMPLEX128] = 16,
};

/* Integers do their arithmetic as an unsigned type, which wraps. `a != a` finds a NaN to ignore. */
#define FOLD(name, Type, Arithmetic)                                                  \
  static void name(void *out, const void *rows, size_t bytes, size_t ranks, int op) { \
    const Type *in = rows;                                                            \
    size_t count = bytes / sizeof(Type);                                              \
    for (size_t i = 0; i < count; i++) {                                              \
      Type a = in[i];                                                                 \
      for (size_t rank = 1; rank < ranks; rank++) {                                   \
        Type b = in[rank * count + i];                                                \
        if (op == SUM || op == AVG) a = (Arithmetic)a + (Arithmetic)b;                \
        if (op == PRODUCT) a = (Arithmetic)a * (Arithmetic)b;                         \
        if (op == MAX && (b > a || a != a)) a = b;                                    \
        if (op == MIN && (b < a || a != a)) a = b;                                    \
      }                                                                               \
      if (op == AVG) a /= (Type)ranks;                                                \
      memcpy((char *)out + i * sizeof a, &a, sizeof a);                               \
    }                                                                                 \
  }

FOLD(fold_int32, int32_t, uint32_t)
FOLD(fold_int64, int64_t, uint64_t)
FOLD(fold_float32, float, float)
FOLD(fold_float64, double, double)

static MeshFold *const FOLDS[COMPLEX128 + 1] = {
    [INT32] = fold_int32, [INT64] = fold_int64, [FLOAT32] = fold_float32, [FLOAT64] = fold_float64};

/* No other reduction reaches the entries below. */
static C_Status query_reduction(C_DataType type, C_CCLReduceOp op) {
  bool integer = type == INT32 || type == INT64;
  return FOLDS[type] && !(integer && op == AVG) ? C_SUCCESS : C_FAILED;
}

/*
 * Communicators. Abort may come while another thread is in an entry, or about to enter one. So a
 * handle is a number that is never reused, and the last user frees what it stood for.
 */

typedef struct Comm {
  struct Comm *next;
  C_CCLComm handle;
  /* The entries that are running, and one for being listed. */
  _Atomic int users;
  Mesh mesh;
} Comm;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static Comm *list;
static uintptr_t last_handle;

/* NULL once it is closed. To unlist it is to take over the list's use of it. */
static Comm *enter(C_CCLComm handle, bool unlist) {
  pthread_mutex_lock(&list_lock);
  Comm **link = &list;
  while (*link && (*link)->handle != handle) link = &(*link)->next;
  Comm *comm = *link;
  if (comm && unlist) *link = comm->next;
  if (comm && !unlist) comm->users++;
  pthread_mutex_unlock(&list_lock);
  return comm;
}

static C_Status leave(Comm *comm, int error) {
  if (--comm->users == 0) {
    mesh_close(&comm->mesh);
    free(comm);
  }
  return status_of(error);
}

/* Returns the status of a function of mesh.h, called on the communicator's mesh. */
#define RETURN_FROM(function, handle, ...)                  \
  do {                                                      \
    Comm *comm = enter(handle, false);                      \
    if (!comm) return status_of(ECANCELED);                 \
    return leave(comm, function(&comm->mesh, __VA_ARGS__)); \
  } while (0)

static C_Status get_unique_id_size(size_t *size) {
  *size = sizeof(MeshId);
  return C_SUCCESS;
}

static C_Status get_unique_id(C_CCLRootId *id) {
  return status_of(id->sz == sizeof(MeshId) ? mesh_new_id(id->data) : EINVAL);
}

static C_Status comm_init_rank(size_t nranks, C_CCLRootId *id, size_t rank, C_CCLComm *handle) {
  MeshId name;
  if (id->sz != sizeof name) return status_of(EINVAL);
  memcpy(&name, id->data, sizeof name);
  Comm *comm = calloc(1, sizeof *comm);
  if (!comm) return status_of(ENOMEM);
  comm->users = 1;
  int error = mesh_open(&comm->mesh, nranks, rank);
  if (!error) error = mesh_join(&comm->mesh, name, JOIN_TIMEOUT_MS);
  if (error) return leave(comm, error);
  pthread_mutex_lock(&list_lock);
  *handle = comm->handle = (C_CCLComm)++last_handle;
  comm->next = list;
  list = comm;
  pthread_mutex_unlock(&list_lock);
  return C_SUCCESS;
}

/* Both destroy and abort: no work outlives an entry here, so destroy has nothing to wait for. */
static C_Status close_comm(C_CCLComm handle) {
  Comm *comm = enter(handle, true);
  if (!comm) return status_of(EINVAL);
  mesh_interrupt(&comm->mesh);
  return leave(comm, 0);
}

/* Collectives */

static C_Status all_reduce(void *send, void *recv, size_t count, C_DataType type, C_CCLReduceOp op,
                           C_CCLComm handle, UNUSED C_Stream stream) {
  RETURN_FROM(mesh_all_reduce, handle, send, recv, count * BYTES[type], FOLDS[type], op);
}

static C_Status broadcast(void *buf, size_t count, C_DataType type, size_t root, C_CCLComm handle,
                          UNUSED C_Stream stream) {
  RETURN_FROM(mesh_broadcast, handle, buf, buf, count * BYTES[type], root);
}

static C_Status reduce(void *send, void *recv, size_t count, C_DataType type, C_CCLReduceOp op,
                       size_t root, C_CCLComm handle, UNUSED C_Stream stream) {
  RETURN_FROM(mesh_reduce, handle, send, recv, count * BYTES[type], FOLDS[type], op, root);
}

static C_Status all_gather(void *send, void *recv, size_t count, C_DataType type, C_CCLComm handle,
                           UNUSED C_Stream stream) {
  RETURN_FROM(mesh_all_gather, handle, send, recv, count * BYTES[type]);
}

static C_Status reduce_scatter(void *send, void *recv, size_t count, C_DataType type,
                               C_CCLReduceOp op, C_CCLComm handle, UNUSED C_Stream stream) {
  RETURN_FROM(mesh_reduce_scatter, handle, send, recv, count * BYTES[type], FOLDS[type], op);
}

/* Sends and receives. In a group they are only recorded, and its end moves them together. */

static _Thread_local struct Group {
  bool open;
  C_CCLComm handle;
  MeshTransfer *transfers;
  size_t count;
} group;

static C_Status exchange(C_CCLComm handle, MeshTransfer *transfers, size_t count) {
  RETURN_FROM(mesh_exchange, handle, transfers, count);
}

static C_Status submit(C_CCLComm handle, MeshTransfer transfer) {
  if (!group.open) return exchange(handle, &transfer, 1);
  if (group.count && group.handle != handle) return status_of(EINVAL);
  MeshTransfer *grown = realloc(group.transfers, (group.count + 1) * sizeof transfer);
  if (!grown) return status_of(ENOMEM);
  grown[group.count++] = transfer;
  group.transfers = grown;
  group.handle = handle;
  return C_SUCCESS;
}

static C_Status send_to(void *buf, size_t count, C_DataType type, size_t peer, C_CCLComm handle,
                        UNUSED C_Stream stream) {
  return submit(handle, (MeshTransfer){peer, true, buf, count * BYTES[type]});
}

static C_Status recv_from(void *buf, size_t count, C_DataType type, size_t peer, C_CCLComm handle,
                          UNUSED C_Stream stream) {
  return submit(handle, (MeshTransfer){peer, false, buf, count * BYTES[type]});
}

static C_Status group_start(void) {
  if (group.open) return status_of(EINVAL);
  group.open = true;
  return C_SUCCESS;
}

static C_Status group_end(void) {
  if (!group.open) return status_of(EINVAL);
  C_Status status = group.count ? exchange(group.handle, group.transfers, group.count) : C_SUCCESS;
  free(group.transfers);
  group = (struct Group){0};
  return status;
}

C_Status xccl_plugin_init(XcclInterface *table) {
  table->xccl_get_unique_id_size = get_unique_id_size;
  table->xccl_get_unique_id = get_unique_id;
  table->xccl_comm_init_rank = comm_init_rank;
  table->xccl_destroy_comm = close_comm;
  table->xccl_all_reduce = all_reduce;
  table->xccl_broadcast = broadcast;
  table->xccl_reduce = reduce;
  table->xccl_all_gather = all_gather;
  table->xccl_reduce_scatter = reduce_scatter;
  table->xccl_send = send_to;
  table->xccl_recv = recv_from;
  table->xccl_group_start = group_start;
  table->xccl_group_end = group_end;
  table->xccl_comm_abort = close_comm;
  table->xccl_get_last_error = get_last_error;
  table->xccl_query_reduction = query_reduction;
  return C_SUCCESS;
}
