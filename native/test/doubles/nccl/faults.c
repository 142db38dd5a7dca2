/* Test double of libnccl: the faults that a test asks for in the file `inject`, and their texts. */
#include <signal.h>

#include "library.h"

/* The double's own last error on this thread. It stands in for NCCL's until the next call. */
static _Thread_local char own_error[TEXT_BYTES];

const char *ncclGetLastError(ncclComm_t comm) {
  return *own_error ? own_error : REAL(ncclGetLastError)(comm);
}

ncclResult_t usage(CUresult result) {
  if (result) strcpy(own_error, double_last_error());
  return result ? ncclInvalidUsage : ncclSuccess;
}

static Fault fault_named(const char *action) {
  static const char *const NAMES[] = {
      [FAULT_ERROR] = "error", [FAULT_MUTE] = "mute", [FAULT_REMOTE] = "remote",
      [FAULT_ASYNC] = "async", [FAULT_CUT] = "cut",   [FAULT_HANG] = "hang"};
  if (!strcmp(action, "die")) raise(SIGKILL);
  if (!strcmp(action, "stop")) raise(SIGSTOP);
  for (Fault fault = FAULT_ERROR; fault <= FAULT_HANG; fault++)
    if (!strcmp(action, NAMES[fault])) return fault;
  return NO_FAULT;
}

/* The file is read at every call, so that a test can change it while the process runs. */
Fault fault_for(const char *call, int rank) {
  *own_error = 0;
  FILE *file = idle_kernels ? NULL : double_open("inject", "re");
  if (!file) return NO_FAULT;
  Fault found = NO_FAULT;
  char function[64], who[16], action[16];
  while (!found && fscanf(file, "%63s %15s %15s", function, who, action) == 3)
    if (!strcmp(function, call) && (!strcmp(who, "*") || atoi(who) == rank))
      found = fault_named(action);
  fclose(file);
  return found;
}

ncclResult_t fault_error(Fault fault, const char *call) {
  if (fault != FAULT_MUTE) snprintf(own_error, sizeof own_error, "injected failure in %s", call);
  return fault == FAULT_REMOTE || fault == FAULT_CUT ? ncclRemoteError : ncclSystemError;
}

ncclResult_t inject_now(const char *call, int rank) {
  Fault fault = fault_for(call, rank);
  while (fault == FAULT_HANG) pause();
  return fault ? fault_error(fault, call) : ncclSuccess;
}
