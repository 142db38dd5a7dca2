/*
 * A communicator's life on NCCL.
 *
 * NCCL's blocking communicator has cheap calls, but its init cannot be cancelled. Its non-blocking
 * one can be, but starts a thread for every call. So a rank joins a non-blocking parent, and splits
 * a blocking child from it for all transfers. The two share their resources and their abort flag.
 * To abort the parent therefore releases a thread that is blocked in the child, and ends the
 * child's kernels, without freeing the child under them.
 *
 * NCCL's settings can forbid that sharing, and nothing could then release such a thread. So there
 * is no split in that case, and the parent takes the transfers.
 */
#include <string.h>
#include <unistd.h>

#include "plugin.h"

enum { JOIN_POLL_MICROSECONDS = 500, FIRST_WITHOUT_THREAD_LOCAL_JOBS = 22700 };

static C_Status state_of(ncclComm_t comm) {
  ncclResult_t state;
  C_Status status = check_nccl_result(nccl.ncclCommGetAsyncError(comm, &state) ?: state);
  if (status == C_SUCCESS) note_old_warning();
  return status;
}

/* Waits for the init or split that gave `result`, which may be success although it is unfinished.
 */
static C_Status await_parent(C_CCLComm comm, ncclResult_t result) {
  C_Status status = check_nccl_result(result);
  if (status > C_WARNING) return status;
  while ((status = state_of(comm->parent)) == C_WARNING) {
    if (comm->interrupted) return report(C_ERROR, "the join was cancelled");
    usleep(JOIN_POLL_MICROSECONDS);
  }
  return status;
}

static C_Status comm_init_rank(size_t nranks, C_CCLRootId *id, size_t rank, C_CCLComm *out) {
  C_CCLComm comm = *out = calloc(1, sizeof *comm);
  if (!comm) return report(C_FAILED, "out of memory");
  ncclUniqueId copy;
  memcpy(&copy, id->data, sizeof copy);
  note_old_warning();
  XcclNcclConfig config = XCCL_NCCL_CONFIG(.blocking = 0, .splitShare = 1);
  TRY(await_parent(
      comm, nccl.ncclCommInitRankConfig(&comm->parent, nranks, copy, rank, (void *)&config)));
  if (!split_shares_resources()) {
    comm->active = comm->parent;
    return C_WARNING; /* keeps transfers off the caller's thread */
  }
  config.blocking = 1;
  TRY(await_parent(comm, nccl.ncclCommSplit(comm->parent, 0, rank, &comm->child, (void *)&config)));
  /*
   * Version 2.26 keeps the split's job in this thread's storage until the parent's next call. An
   * abort would take the child's later use of that storage for the job. An empty call ends it.
   */
  if (nccl_version < FIRST_WITHOUT_THREAD_LOCAL_JOBS)
    nccl.ncclBroadcast(NULL, NULL, 0, K_ncclUint8, 0, comm->parent, NULL);
  comm->active = comm->child;
  comm->has_split = true;
  return C_SUCCESS;
}

static C_Status comm_async_error(C_CCLComm comm) { return state_of(comm->active); }

/* Aborts one of the pair, unless another thread has. */
static C_Status abort_once(ncclComm_t *member) {
  ncclComm_t taken = __atomic_exchange_n(member, NULL, __ATOMIC_SEQ_CST);
  return taken ? check_nccl_result(nccl.ncclCommAbort(taken)) : C_SUCCESS;
}

static C_Status comm_interrupt(C_CCLComm comm) {
  comm->interrupted = true;
  return comm->has_split ? abort_once(&comm->parent) : C_SUCCESS;
}

/* The child goes first, but an unfinished split stores it only when the parent is aborted. */
static C_Status comm_abort(C_CCLComm comm) {
  C_Status first = abort_once(comm->has_split ? &comm->child : &comm->parent);
  C_Status second = abort_once(comm->has_split ? &comm->parent : &comm->child);
  free(comm);
  return second ?: first;
}

void add_communicator(XcclInterface *table) {
  table->xccl_comm_init_rank = comm_init_rank;
  table->xccl_comm_async_error = comm_async_error;
  table->xccl_comm_interrupt = comm_interrupt;
  table->xccl_comm_abort = comm_abort;
  /*
   * A destroy comes once every rank has finished its work, so an abort loses nothing. NCCL's own
   * destroy would wait for the other ranks, for ever if one died just then.
   */
  table->xccl_destroy_comm = comm_abort;
}
