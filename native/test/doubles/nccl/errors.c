/* Test double of libnccl: error texts, and the faults that a test asks for in the file `inject`. */
#include <stdarg.h>

#include "library.h"

ncclResult_t fail(ncclResult_t result, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(double_last_error(), TEXT_BYTES, format, arguments);
  va_end(arguments);
  return result;
}

const char *ncclGetLastError(ncclComm_t comm) {
  (void)comm;
  return double_last_error();
}

const char *ncclGetErrorString(ncclResult_t result) {
  switch (result) {
    case ncclSuccess:
      return "no error";
    case ncclInProgress:
      return "in progress";
    case ncclSystemError:
      return "system error";
    case ncclRemoteError:
      return "remote error";
    case ncclInvalidUsage:
      return "invalid usage";
    default:
      return "internal error";
  }
}

static Injection injection_named(const char *action) {
  if (!strcmp(action, "error")) return INJECT_ERROR;
  if (!strcmp(action, "async")) return INJECT_ASYNC;
  if (!strcmp(action, "cut")) return INJECT_CUT;
  return strcmp(action, "hang") ? INJECT_NOTHING : INJECT_HANG;
}

/* The file is read at every call, so that a test can change it while the process runs. */
Injection injection_for(const char *call, int rank) {
  FILE *file = double_open("inject", "re");
  if (!file) return INJECT_NOTHING;
  Injection found = INJECT_NOTHING;
  char function[64], who[16], action[16];
  while (!found && fscanf(file, "%63s %15s %15s", function, who, action) == 3)
    if (!strcmp(function, call) && (!strcmp(who, "*") || atoi(who) == rank))
      found = injection_named(action);
  fclose(file);
  return found;
}

ncclResult_t injected_failure(const char *call) {
  return fail(ncclSystemError, "injected failure in %s", call);
}

ncclResult_t inject_now(const char *call, int rank) {
  Injection injection = injection_for(call, rank);
  while (injection == INJECT_HANG) pause();
  return injection ? injected_failure(call) : ncclSuccess;
}
