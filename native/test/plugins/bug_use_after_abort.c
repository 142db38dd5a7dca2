/* The NCCL plugin with a planted bug: it polls a communicator that it has aborted. */
#define ORIGINAL "../../nccl/plugin.c"
#include "spoil.h"

static XcclInterface real;

static C_Status comm_abort(C_CCLComm comm) {
  C_Status status = real.xccl_comm_abort(comm);
  real.xccl_comm_async_error(comm);
  return status;
}

static void spoil(XcclInterface *table) {
  real = *table;
  table->xccl_comm_abort = comm_abort;
}
