/* Test double of libcuda: which handles are live, and whose they are. */
#include "driver.h"

/* A prime. */
enum { BUCKETS = 251 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Retired handles stay listed so that a leak checker does not report them. */
static Handle *live[BUCKETS], *retired;

static Handle **link_to(const void *handle) {
  Handle **link = &live[(uintptr_t)handle % BUCKETS];
  while (*link && *link != handle) link = &(*link)->next;
  return link;
}

void *double_new_handle(Kind kind, size_t bytes) {
  Handle *handle = double_calloc(bytes);
  Kind counted_as = double_in_library_call() ? LIBRARY : kind;
  double_count_live(counted_as, 1);
  LOCK(&lock);
  *handle = (Handle){NULL, kind, counted_as, double_context()};
  return *link_to(handle) = handle;
}

CUresult double_check_live(const char *call, Kind kind, const void *handle) {
  LOCK(&lock);
  Handle *found = *link_to(handle);
  if (found && found->kind == kind) return CUDA_SUCCESS;
  return double_violation(call, "%p is no live %s", handle, KIND_NAMES[kind]);
}

CUresult double_check_handle(const char *call, Kind kind, const void *handle) {
  TRY(double_check_live(call, kind, handle));
  return double_check_owner(call, kind, ((const Handle *)handle)->context);
}

void double_retire(void *handle) {
  LOCK(&lock);
  Handle **link = link_to(handle), *found = *link;
  if (!found) return;
  *link = found->next;
  found->next = retired;
  retired = found;
  double_count_live(found->counted_as, -1);
}
