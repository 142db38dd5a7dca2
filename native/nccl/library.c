/* Loads libnccl, checks its version, and turns its results into the table's statuses. */
#include <stdio.h>
#include <string.h>

#include "../shim/dl.h"
#include "plugin.h"

#define VERSION_PARTS(code) (code) / 10000, (code) / 100 % 100, (code) % 100

NcclFunctions nccl;
int nccl_version;

/*
 * NCCL keeps one last warning for the whole process, however harmless or old. This is a hash of the
 * one that it held when something last went well, and that so explains no later failure.
 */
static _Atomic size_t old_warning;

static size_t hash_of(const char *text) {
  size_t hash = 0;
  while (*text) hash = 31 * hash + (unsigned char)*text++;
  return hash;
}

void note_old_warning(void) {
  size_t hash = hash_of(nccl.ncclGetLastError(NULL));
  if (hash != old_warning) old_warning = hash;
}

C_Status check_nccl_result(ncclResult_t result) {
  if (result == K_ncclSuccess) return C_SUCCESS;
  if (result == K_ncclInProgress) return C_WARNING;
  const char *warning = nccl.ncclGetLastError(NULL);
  const char *link = !*warning                         ? ""
                     : hash_of(warning) != old_warning ? ": "
                                                       : ". NCCL gave no new warning, and its last "
                                                         "may be unrelated: ";
  const char *advice = strstr(warning, "Duplicate GPU") ? ". " SHARED_GPU_RULE : "";
  return report(result == K_ncclRemoteError ? XCCL_PEER_LOST : C_INTERNAL_ERROR, "%s%s%s%s",
                nccl.ncclGetErrorString(result), link, warning, advice);
}

C_Status describe(char *text, size_t size) {
  size_t used = snprintf(text, size, "NCCL %d.%d.%d, ", VERSION_PARTS(nccl_version));
  return used < size ? describe_devices(text + used, size - used) : C_SUCCESS;
}

/* Before 2.9 a version's code had two digits fewer. */
static C_Status check_version(void *library, const char *path) {
  nccl.ncclGetVersion = dlsym(library, "ncclGetVersion");
  if (!nccl.ncclGetVersion || nccl.ncclGetVersion(&nccl_version))
    return report(C_FAILED, "%s tells no NCCL version; %d.%d or later is needed", path,
                  XCCL_OLDEST_NCCL / 10000, XCCL_OLDEST_NCCL / 100 % 100);
  if (nccl_version < 10000) nccl_version = nccl_version / 1000 * 10000 + nccl_version % 1000;
  if (nccl_version >= XCCL_OLDEST_NCCL) return C_SUCCESS;
  return report(C_FAILED,
                "%s is NCCL %d.%d.%d, but %d.%d is the oldest that is known to survive the death "
                "of a rank. Install that or a later one, or name such a file in XCCL_NCCL_LIBRARY",
                path, VERSION_PARTS(nccl_version), XCCL_OLDEST_NCCL / 10000,
                XCCL_OLDEST_NCCL / 100 % 100);
}

C_Status load_nccl(void) {
  const char *path = nccl_path();
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    return report(C_FAILED,
                  "%s. Install NCCL, and put it and the libraries that it needs on "
                  "LD_LIBRARY_PATH, or name the file in XCCL_NCCL_LIBRARY",
                  dlerror());
  }
  TRY(check_version(library, path));
#define RESOLVE(result, name, ...) \
  if (!(nccl.name = dlsym(library, #name))) return report(C_FAILED, "%s has no " #name, path);
  NCCL_FUNCTIONS(RESOLVE)
  return C_SUCCESS;
}
