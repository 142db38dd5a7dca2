/*
 * Makes a test plugin from the source file that ORIGINAL names: the original fills the table, and
 * then the including file's `spoil` changes it. So shipped code needs no switches for tests.
 */
#define xccl_plugin_init original_plugin_init
#include ORIGINAL
#undef xccl_plugin_init

static void spoil(XcclInterface *table);

__attribute__((visibility("default"))) C_Status xccl_plugin_init(XcclInterface *table) {
  C_Status status = original_plugin_init(table);
  if (status == C_SUCCESS) spoil(table);
  return status;
}
