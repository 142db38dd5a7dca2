/* What the NCCL plugin's files share, with each other and with gpu-check's C peer. */
#ifndef XCCL_NCCL_PLUGIN_H
#define XCCL_NCCL_PLUGIN_H

#include <stdbool.h>
#include <stdlib.h>

#include "nccl_api.h"
#include "xccl.h"

/* Our copies of the libraries' constants, under the prefix K_. */
#define DECLARE_CONSTANT(name, value) K_##name = value,
enum { CUDA_CONSTANTS(DECLARE_CONSTANT) NCCL_CONSTANTS(DECLARE_CONSTANT) };

#define DECLARE_POINTER(result, name, ...) result (*name)(__VA_ARGS__);

#define TRY(call)                         \
  do {                                    \
    C_Status tried = (call);              \
    if (tried != C_SUCCESS) return tried; \
  } while (0)

static inline const char *nccl_path(void) {
  const char *chosen = getenv("XCCL_NCCL_LIBRARY");
  return chosen && *chosen ? chosen : "libnccl.so.2";
}

/* plugin.c */

/* Keeps the text for xccl_get_last_error, and returns `status`. */
__attribute__((format(printf, 2, 3))) C_Status report(C_Status status, const char *format, ...);

/* library.c */

typedef struct {
  NCCL_FUNCTIONS(DECLARE_POINTER)
} NcclFunctions;

extern NcclFunctions nccl;
extern int nccl_version;

C_Status load_nccl(void);
/* C_WARNING for a call that is still in progress. */
C_Status check_nccl_result(ncclResult_t result);
/* Marks NCCL's last warning as one that explains no failure to come. */
void note_old_warning(void);
C_Status describe(char *text, size_t size);

/*
 * Before 2.30.7, NCCL tells devices apart by their PCI address, which MIG instances share. Before
 * 2.30, no setting lets two ranks have one address.
 */
enum { FIRST_NCCL_FOR_MIG = 23000 };
#define SHARED_GPU_RULE "Several MIG instances of one GPU need NCCL 2.30.7 or later"

/* settings.c */

/* Whether a communicator that is split off is certain to share its parent's abort flag. */
bool split_shares_resources(void);
/* An error if NCCL_COMM_ID is set. */
C_Status refuse_fixed_id(void);

/* unique_id.c */

void add_unique_ids(XcclInterface *table);

/* communicator.c */

struct C_CCLComm_st {
  ncclComm_t parent, child;
  /* The one that takes the transfers: the child, or the parent if there is no child. */
  ncclComm_t active;
  _Atomic bool has_split, interrupted;
};

void add_communicator(XcclInterface *table);

/* collectives.c */

void add_collectives(XcclInterface *table);

/* device.c */

void add_device(XcclInterface *table);
/* The driver's part of `describe`. */
C_Status describe_devices(char *text, size_t size);

#endif
