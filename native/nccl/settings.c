/*
 * The settings of NCCL's that change how the plugin must use it. NCCL copies its configuration
 * files into the environment when it first makes an id or a communicator, so ask only after that.
 */
#include <errno.h>
#include <strings.h>

#include "../shim/dl.h"
#include "plugin.h"

/* Such a plugin gives NCCL its settings in place of the environment, where we cannot see them. */
static bool has_environment_plugin(void) {
  const char *name = getenv("NCCL_ENV_PLUGIN");
  if (name && *name) return strcasecmp(name, "none");
  void *library = dlopen("libnccl-env.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library) dlclose(library);
  return library;
}

/* NCCL ignores a value that is empty or out of range, and takes any other but 1 for 0. */
bool split_shares_resources(void) {
  if (has_environment_plugin()) return false;
  const char *text = getenv("NCCL_COMM_SPLIT_SHARE_RESOURCES");
  if (!text || !*text) return true;
  errno = 0;
  return strtoll(text, NULL, 0) == 1 || errno == ERANGE;
}

/*
 * With NCCL_COMM_ID, every id is the same. Ranks of different jobs can then join each other, and a
 * listener that a failed join has left, in any process of that host, takes the next one's ranks.
 */
C_Status refuse_fixed_id(void) {
  if (!getenv("NCCL_COMM_ID")) return C_SUCCESS;
  return report(C_ERROR,
                "NCCL_COMM_ID gives every communicator the same id, so NCCL could not tell one "
                "job's ranks from another's. Remove it from the environment and from NCCL's "
                "configuration files. NCCL_SOCKET_IFNAME chooses the network");
}
