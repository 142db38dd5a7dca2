/* The NCCL plugin's entry point and error text. */
#include "plugin.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[1024];

C_Status report(C_Status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(last_error, sizeof last_error, format, arguments);
  va_end(arguments);
  return status;
}

static C_Status get_last_error(char *text, size_t size) {
  snprintf(text, size, "%s", last_error);
  return C_SUCCESS;
}

C_Status xccl_plugin_init(XcclInterface *table) {
  table->xccl_get_last_error = get_last_error;
  table->describe = describe;
  add_device(table);
  add_unique_ids(table);
  add_communicator(table);
  add_collectives(table);
  return load_nccl();
}
