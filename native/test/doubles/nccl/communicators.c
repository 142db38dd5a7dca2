/* Test double of libnccl: follows the real communicators' lives, and links each one's mesh. */
#include "library.h"

enum { ABORT_POLL_MICROSECONDS = 2000 };

pthread_mutex_t comms_lock = PTHREAD_MUTEX_INITIALIZER;
Comm *comms;

ncclResult_t comm_find(const char *call, ncclComm_t handle, Comm **found) {
  LOCK(&comms_lock);
  for (*found = comms; *found; *found = (*found)->next)
    if (handle && ((*found)->parent == handle || (*found)->child == handle)) return ncclSuccess;
  return usage(double_violation(call, "%p is no live communicator", (void *)handle));
}

void comm_release(Comm *comm) {
  if (--comm->references) return;
  mesh_close(&comm->mesh);
  free(comm);
  double_count_live(COMM, -1);
}

/* Links the mesh, and then ends its waits when NCCL tells a running kernel to stop. */
static void *serve(void *argument) {
  Comm *comm = argument;
  comm->joined = !mesh_join(&comm->mesh, comm->id, -1);
  for (; !comm->ended || comm->references > 1; usleep(ABORT_POLL_MICROSECONDS)) {
    LOCK(&comm->lock);
    if (comm->abort_flag && *comm->abort_flag) mesh_interrupt(&comm->mesh);
  }
  comm_release(comm);
  return NULL;
}

static void follow(ncclComm_t handle, int ranks, const ncclUniqueId *id, int rank) {
  Comm *comm = double_calloc(sizeof *comm);
  *comm = (Comm){.parent = handle,
                 .rank = rank,
                 .ranks = ranks,
                 .references = 2,
                 .lock = PTHREAD_MUTEX_INITIALIZER};
  memcpy(&comm->id, id, sizeof comm->id); /* an id starts with a random number and a port */
  int error = mesh_open(&comm->mesh, ranks, rank);
  if (error) double_violation(__func__, "cannot link %d ranks: %s", ranks, strerror(error));
  double_count_live(COMM, 1);
  pthread_detach(double_start_thread(serve, comm));
  LOCK(&comms_lock);
  comm->next = comms;
  comms = comm;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  TRY(inject_now(__func__, NO_RANK));
  return REAL(ncclGetUniqueId)(id);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *handle, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
  TRY(usage(double_need_context(__func__)));
  TRY(inject_now(__func__, rank));
  ncclResult_t result = REAL(ncclCommInitRankConfig)(handle, ranks, id, rank, config);
  if (*handle) follow(*handle, ranks, &id, rank);
  return result;
}

/* NCCL stores the child when its split ends, however that went. */
static void note_child(Comm *comm) {
  LOCK(&comms_lock);
  if (!comm->child_slot || !*comm->child_slot) return;
  comm->child = *comm->child_slot;
  comm->child_slot = NULL;
}

/* The child uses its parent's mesh, so every rank must keep its place. */
ncclResult_t ncclCommSplit(ncclComm_t parent, int color, int key, ncclComm_t *child,
                           ncclConfig_t *config) {
  Comm *comm;
  TRY(comm_find(__func__, parent, &comm));
  if (color || key != comm->rank || comm->child)
    return usage(double_violation(__func__, "the double follows one split, of all ranks in order"));
  TRY(inject_now(__func__, comm->rank));
  comm->child_slot = child;
  ncclResult_t result = REAL(ncclCommSplit)(parent, color, key, child, config);
  note_child(comm);
  return result;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t *state) {
  Comm *comm;
  TRY(comm_find(__func__, handle, &comm));
  TRY(inject_now(__func__, comm->rank));
  TRY(REAL(ncclCommGetAsyncError)(handle, state));
  note_child(comm);
  if (comm->fault) *state = fault_error(comm->fault, comm->faulty_call);
  return ncclSuccess;
}

/* Returns whether that was the last of its handles. */
static bool forget(Comm *comm, ncclComm_t handle) {
  LOCK(&comms_lock);
  *(handle == comm->parent ? &comm->parent : &comm->child) = NULL;
  if (comm->parent || comm->child) return false;
  Comm **link = &comms;
  while (*link != comm) link = &(*link)->next;
  *link = comm->next;
  return true;
}

/* An injected error still ends the communicator, since a caller has nothing else to try. */
static ncclResult_t end(const char *call, ncclResult_t (*real)(ncclComm_t), ncclComm_t handle) {
  Comm *comm;
  TRY(comm_find(call, handle, &comm));
  ncclResult_t injected = inject_now(call, comm->rank), result = real(handle);
  note_child(comm);
  if (forget(comm, handle)) {
    kernel_drop_pending(comm);
    comm->ended = true;
    mesh_interrupt(&comm->mesh);
    comm_release(comm);
  }
  return injected ?: result;
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  return end(__func__, REAL(ncclCommDestroy), handle);
}

ncclResult_t ncclCommAbort(ncclComm_t handle) { return end(__func__, REAL(ncclCommAbort), handle); }
