/* The NCCL plugin with a planted bug: it polls a communicator that it has aborted. */
#define ORIGINAL "../../nccl/plugin.c"
#include "spoil.h"

static XcclInterface real;

static C_Status comm_abort(C_CCLComm comm) {
  ncclComm_t child = comm->child;
  C_Status status = real.xccl_comm_abort(comm);
  nccl.ncclCommGetAsyncError(child, &(ncclResult_t){0});
  return status;
}

static void spoil(XcclInterface *table) {
  real = *table;
  table->xccl_comm_abort = comm_abort;
}
