/*
 * The NCCL plugin with a planted bug: whichever device is asked for, it sets the last one. To shift
 * each rank to a device of its own would be consistent, and so would break nothing.
 */
#define ORIGINAL "../../nccl/plugin.c"
#include "spoil.h"

static XcclInterface real;

static C_Status set_device(const C_Device device) {
  (void)device;
  size_t count;
  C_Status status = real.get_device_count(&count);
  if (status != C_SUCCESS) return status;
  struct C_Device_st last = {count - 1};
  status = real.init_device(&last);
  return status == C_SUCCESS ? real.set_device(&last) : status;
}

static void spoil(XcclInterface *table) {
  real = *table;
  table->set_device = set_device;
}
