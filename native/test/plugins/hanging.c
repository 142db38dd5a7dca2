/* The example plugin with an all-reduce that never returns, and no abort to release it. */
#define ORIGINAL "../../example/plugin.c"
#include "spoil.h"

static _Noreturn C_Status hang(UNUSED void *send, UNUSED void *recv, UNUSED size_t count,
                               UNUSED C_DataType type, UNUSED C_CCLReduceOp op,
                               UNUSED C_CCLComm handle, UNUSED C_Stream stream) {
  for (;;) pause();
}

static void spoil(XcclInterface *table) {
  table->xccl_all_reduce = hang;
  table->xccl_comm_abort = NULL;
}
