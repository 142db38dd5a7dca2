/*
 * The NCCL plugin without some entries; see omit.h. It gains synchronize_stream, so that it can
 * stand for a vendor that has no query_stream.
 */
#define _GNU_SOURCE
#include <unistd.h>

#define ORIGINAL "../../nccl/plugin.c"
#include "omit.h"
#include "spoil.h"

static XcclInterface real;

static C_Status synchronize_stream(const C_Device device, C_Stream stream) {
  C_Status status;
  while ((status = real.query_stream(device, stream)) == C_FAILED) usleep(50);
  return status;
}

static void spoil(XcclInterface *table) {
  real = *table;
  table->synchronize_stream = synchronize_stream;
  omit_named_entries(table);
}
