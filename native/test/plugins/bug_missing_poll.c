/* The NCCL plugin with a planted bug: after a transfer it never admits to being in progress. */
#define ORIGINAL "../../nccl/plugin.c"
#include "spoil.h"

static XcclInterface real;

/* Init stays honest, or no test would get as far as a transfer. */
static _Thread_local int joining;

static C_Status comm_init_rank(size_t nranks, C_CCLRootId *id, size_t rank, C_CCLComm *comm) {
  joining = 1;
  return real.xccl_comm_init_rank(nranks, id, rank, comm);
}

static C_Status comm_async_error(C_CCLComm comm) {
  C_Status status = real.xccl_comm_async_error(comm);
  if (status != C_WARNING) joining = 0;
  return status == C_WARNING && !joining ? C_SUCCESS : status;
}

static void spoil(XcclInterface *table) {
  real = *table;
  table->xccl_comm_init_rank = comm_init_rank;
  table->xccl_comm_async_error = comm_async_error;
}
