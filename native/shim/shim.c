/* The natives of org.xccl.plugin.Shim. They only convert arguments; the logic is in Java. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

#include "dl.h"
#include "entries.h"
#include "xccl.h"

#define P(value) ((void *)(intptr_t)(value))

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
