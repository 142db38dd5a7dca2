/*
 * Leaves out the entries that the library's own file name lists, as in `without-xccl_send-.so`. A
 * test copies the file, and so one process can load it with many different gaps.
 */
#include <dlfcn.h>
#include <string.h>

#include "../../shim/entries.h"
#include "xccl.h"

static void omit_named_entries(XcclInterface *table) {
  Dl_info self;
  if (!dladdr(omit_named_entries, &self)) return;
#define OMIT(entry, ...) \
  if (strstr(self.dli_fname, "-" #entry "-")) table->entry = NULL;
  ENTRIES(OMIT)
}
