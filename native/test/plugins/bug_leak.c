/* The NCCL plugin with a planted bug: it never frees device memory. */
#define ORIGINAL "../../nccl/plugin.c"
#include "spoil.h"

static void spoil(XcclInterface *table) { table->device_memory_deallocate = NULL; }
