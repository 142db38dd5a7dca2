/* The natives of org.xccl.plugin.Shim. They only convert arguments; the logic is in Java. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

#include "dl.h"
#include "xccl.h"

#define P(value) ((void *)(intptr_t)(value))

/* Each entry of the table, and how it takes the arguments a to h. */
#define ENTRIES(X)                                        \
  X(xccl_get_unique_id_size, P(a))                        \
  X(xccl_get_unique_id, P(a))                             \
  X(xccl_comm_init_rank, a, P(b), c, P(d))                \
  X(xccl_destroy_comm, P(a))                              \
  X(xccl_all_reduce, P(a), P(b), c, d, e, P(f), P(g))     \
  X(xccl_broadcast, P(a), b, c, d, P(e), P(f))            \
  X(xccl_reduce, P(a), P(b), c, d, e, f, P(g), P(h))      \
  X(xccl_all_gather, P(a), P(b), c, d, P(e), P(f))        \
  X(xccl_reduce_scatter, P(a), P(b), c, d, e, P(f), P(g)) \
  X(xccl_send, P(a), b, c, d, P(e), P(f))                 \
  X(xccl_recv, P(a), b, c, d, P(e), P(f))                 \
  X(xccl_group_start, )                                   \
  X(xccl_group_end, )                                     \
  X(xccl_comm_abort, P(a))                                \
  X(xccl_comm_async_error, P(a))                          \
  X(xccl_get_last_error, P(a), b)                         \
  X(xccl_query_reduction, a, b)                           \
  X(initialize, )                                         \
  X(get_device_count, P(a))                               \
  X(get_device_uuid, P(a), P(b), c)                       \
  X(init_device, P(a))                                    \
  X(deinit_device, P(a))                                  \
  X(set_device, P(a))                                     \
  X(create_stream, P(a), P(b))                            \
  X(destroy_stream, P(a), P(b))                           \
  X(query_stream, P(a), P(b))                             \
  X(synchronize_stream, P(a), P(b))                       \
  X(create_event, P(a), P(b))                             \
  X(destroy_event, P(a), P(b))                            \
  X(record_event, P(a), P(b), P(c))                       \
  X(query_event, P(a), P(b))                              \
  X(stream_wait_event, P(a), P(b), P(c))                  \
  X(device_memory_allocate, P(a), P(b), c)                \
  X(device_memory_deallocate, P(a), P(b), c)              \
  X(host_memory_allocate, P(a), P(b), c)                  \
  X(host_memory_deallocate, P(a), P(b), c)                \
  X(async_memory_copy_h2d, P(a), P(b), P(c), P(d), e)     \
  X(async_memory_copy_d2h, P(a), P(b), P(c), P(d), e)     \
  X(async_memory_copy_d2d, P(a), P(b), P(c), P(d), e)

static jlong fail(JNIEnv *env, const char *message) {
  jclass type = (*env)->FindClass(env, "java/io/IOException");
  if (type) (*env)->ThrowNew(env, type, message);
  return 0;
}

/* The library and its table stay for the life of the process: vendors' threads outlive calls. */
JNIEXPORT jlong JNICALL Java_org_xccl_plugin_Shim_open(JNIEnv *env, jclass type, jlong path) {
  (void)type;
  void *library = dlopen(P(path), RTLD_NOW | RTLD_LOCAL);
  if (!library) return fail(env, dlerror());
  C_Status (*init)(XcclInterface *) = dlsym(library, "xccl_plugin_init");
  if (!init) return fail(env, "it does not export xccl_plugin_init");
  XcclInterface *table = calloc(1, sizeof *table);
  if (!table) return fail(env, "out of memory");
  table->size = sizeof *table;
  table->version = XCCL_VERSION;
  if (init(table) <= C_WARNING) return (intptr_t)table;
  char reason[1024] = "its xccl_plugin_init failed";
  if (table->xccl_get_last_error) table->xccl_get_last_error(reason, sizeof reason - 1);
  free(table);
  return fail(env, reason);
}

JNIEXPORT jint JNICALL Java_org_xccl_plugin_Shim_flags(JNIEnv *env, jclass type, jlong table) {
  (void)env, (void)type;
  return ((XcclInterface *)P(table))->flags;
}

/* The number by which `invoke` knows the named entry, or -1 if the plugin left it out. */
JNIEXPORT jint JNICALL Java_org_xccl_plugin_Shim_find(JNIEnv *env, jclass type, jlong table,
                                                      jlong name) {
  (void)env, (void)type;
#define FIND(entry, ...)                                              \
  if (!strcmp(P(name), #entry) && ((XcclInterface *)P(table))->entry) \
    return offsetof(XcclInterface, entry);
  ENTRIES(FIND)
  return -1;
}

JNIEXPORT jint JNICALL Java_org_xccl_plugin_Shim_invoke(JNIEnv *env, jclass type, jlong table,
                                                        jint number, jlong a, jlong b, jlong c,
                                                        jlong d, jlong e, jlong f, jlong g,
                                                        jlong h) {
  (void)env, (void)type;
#define INVOKE(entry, ...)             \
  case offsetof(XcclInterface, entry): \
    return ((XcclInterface *)P(table))->entry(__VA_ARGS__);
  switch (number) { ENTRIES(INVOKE) }
  return C_ERROR;
}
