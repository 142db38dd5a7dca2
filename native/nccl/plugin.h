/* What the NCCL plugin's files share, with each other and with gpu-check's C peer. */
#ifndef XCCL_NCCL_PLUGIN_H
#define XCCL_NCCL_PLUGIN_H

#include <stdlib.h>

#include "nccl_api.h"
#include "xccl.h"

/* Our copies of the libraries' constants, under the prefix K_. */
#define DECLARE_CONSTANT(name, value) K_##name = value,
enum { CUDA_CONSTANTS(DECLARE_CONSTANT) NCCL_CONSTANTS(DECLARE_CONSTANT) };

#define DECLARE_POINTER(result, name, ...) result (*name)(__VA_ARGS__);

static inline const char *nccl_path(void) {
  const char *chosen = getenv("XCCL_NCCL_LIBRARY");
  return chosen && *chosen ? chosen : "libnccl.so.2";
}

/* Keeps the text for xccl_get_last_error, and returns `status`. */
__attribute__((format(printf, 2, 3))) C_Status report(C_Status status, const char *format, ...);

/* Each fills its entries, or reports why its library cannot be used. */
C_Status add_collectives(XcclInterface *table);
void add_device(XcclInterface *table);

/* The driver's part of `describe`. */
C_Status describe_devices(char *text, size_t size);

#endif
