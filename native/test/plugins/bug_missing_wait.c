/* The NCCL plugin with a planted bug: it says that every stream and event is done. */
#define ORIGINAL "../../nccl/plugin.c"
#include "spoil.h"

static C_Status query_stream(const C_Device device, C_Stream stream) {
  (void)device, (void)stream;
  return C_SUCCESS;
}

static C_Status query_event(const C_Device device, C_Event event) {
  (void)device, (void)event;
  return C_SUCCESS;
}

static void spoil(XcclInterface *table) {
  table->query_stream = query_stream;
  table->query_event = query_event;
}
