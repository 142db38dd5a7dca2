/* The example plugin without the entries that XCCL_TEST_OMIT names, separated by commas. */
#define ORIGINAL "../../example/plugin.c"
#include "spoil.h"

static bool omitted(const char *entry) {
  for (const char *names = getenv("XCCL_TEST_OMIT"); names && *names;) {
    size_t length = strcspn(names, ",");
    if (length == strlen(entry) && !strncmp(names, entry, length)) return true;
    names += length + (names[length] == ',');
  }
  return false;
}

#define OFFER(entry) table->entry = omitted(#entry) ? NULL : table->entry

static void spoil(XcclInterface *table) {
  OFFER(xccl_get_unique_id_size);
  OFFER(xccl_get_unique_id);
  OFFER(xccl_comm_init_rank);
  OFFER(xccl_destroy_comm);
  OFFER(xccl_all_reduce);
  OFFER(xccl_broadcast);
  OFFER(xccl_reduce);
  OFFER(xccl_all_gather);
  OFFER(xccl_reduce_scatter);
  OFFER(xccl_send);
  OFFER(xccl_recv);
  OFFER(xccl_group_start);
  OFFER(xccl_group_end);
  OFFER(xccl_comm_abort);
  OFFER(xccl_get_last_error);
  OFFER(xccl_query_reduction);
}
