/*
 * Test double of libcuda: modules and launches. It cannot run PTX, and reads only each kernel's
 * parameter list. A launch runs the kernel's emulation, once, from the library XCCL_DOUBLE_KERNELS.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <stdatomic.h>

#include "driver.h"

enum { MOST_PARAMETERS = 32, MOST_THREADS_IN_BLOCK = 1024 };

typedef void Emulation(void **params, void *(*host_view)(CUdeviceptr, size_t));

struct CUfunc_st {
  CUfunction next;
  CUmodule module;
  Emulation *emulate;
  size_t count, bytes[MOST_PARAMETERS];
};

struct CUmod_st {
  Handle handle;
  char *ptx;
  _Atomic(CUfunction) functions;
};

typedef struct {
  Emulation *emulate;
  uint64_t values[MOST_PARAMETERS];
  void *params[MOST_PARAMETERS];
  Hold holds[MOST_PARAMETERS];
} Launch;

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  TRY(double_need_context(__func__));
  if (!strstr(image, ".entry"))
    return double_violation(__func__, "the image is not PTX with a kernel");
  *module = double_new_handle(MODULE, sizeof **module);
  (*module)->ptx = strcpy(double_calloc(strlen(image) + 1), image);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  TRY(double_check_handle(__func__, MODULE, module));
  double_retire(module);
  free(module->ptx);
  return CUDA_SUCCESS;
}

static const char *skip_spaces(const char *text) {
  while (isspace((unsigned char)*text)) text++;
  return text;
}

/* The text from the parenthesis that follows `.entry NAME`, or NULL. */
static const char *parameter_list(const char *ptx, const char *name) {
  while ((ptx = strstr(ptx, ".entry"))) {
    ptx = skip_spaces(ptx + strlen(".entry"));
    if (strncmp(ptx, name, strlen(name))) continue;
    const char *list = skip_spaces(ptx + strlen(name));
    if (*list == '(') return list;
  }
  return NULL;
}

/* Only scalars such as `.param .u64 name` are understood. */
static bool read_sizes(const char *list, CUfunction function) {
  const char *end = strchrnul(list, ')');
  if (memchr(list, '[', end - list)) return false;
  while ((list = strstr(list + 1, ".param")) && list < end) {
    unsigned bits;
    if (function->count == MOST_PARAMETERS || sscanf(list, ".param .%*[busf]%u", &bits) != 1 ||
        bits > 64)
      return false;
    function->bytes[function->count++] = bits / 8;
  }
  return true;
}

static Emulation *find_emulation(const char *name) {
  const char *path = getenv("XCCL_DOUBLE_KERNELS");
  void *library = path && *path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  char symbol[256];
  snprintf(symbol, sizeof symbol, "emulate_%s", name);
  return library ? dlsym(library, symbol) : NULL;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  TRY(double_check_handle(__func__, MODULE, module));
  struct CUfunc_st found = {.module = module, .emulate = find_emulation(name)};
  const char *list = parameter_list(module->ptx, name);
  if (!list) return double_violation(__func__, "the module has no kernel %s", name);
  if (!read_sizes(list, &found))
    return double_violation(__func__, "the double cannot read the parameters of %s", name);
  if (!found.emulate)
    return double_violation(__func__, "XCCL_DOUBLE_KERNELS names no library with emulate_%s", name);
  *function = memcpy(double_calloc(sizeof found), &found, sizeof found);
  (*function)->next = atomic_exchange(&module->functions, *function);
  return CUDA_SUCCESS;
}

/* NULL, after a violation, unless the range lies in one live allocation of this device. */
static void *host_view(CUdeviceptr address, size_t bytes) {
  Hold hold = {0};
  double_hold("a kernel", MEMORY, address, bytes, &hold);
  void *data = hold.data;
  double_release(&hold);
  return data;
}

static void discard(Launch *launch) {
  for (size_t i = 0; i < MOST_PARAMETERS; i++) double_release(&launch->holds[i]);
  free(launch);
}

static void run(void *argument) {
  Launch *launch = argument;
  launch->emulate(launch->params, host_view);
  discard(launch);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **params, void **extra) {
  (void)shared_bytes;
  TRY(double_check_handle(__func__, MODULE, function ? function->module : NULL));
  double threads = (double)block_x * block_y * block_z;
  if (!grid_x || !grid_y || !grid_z || !threads || threads > MOST_THREADS_IN_BLOCK)
    return double_violation(__func__, "the grid or the block is empty, or the block is too large");
  if (extra || (function->count && !params))
    return double_violation(__func__, "the double takes parameters only as an array of pointers");
  Launch *launch = double_calloc(sizeof *launch);
  launch->emulate = function->emulate;
  CUresult result = CUDA_SUCCESS;
  for (size_t i = 0; !result && i < function->count; i++) {
    launch->params[i] = memcpy(&launch->values[i], params[i], function->bytes[i]);
    /* PTX does not mark pointers, so whatever points into device memory is taken for one. */
    if (double_is_device_memory(launch->values[i]))
      result = double_hold(__func__, MEMORY, launch->values[i], 0, &launch->holds[i]);
  }
  if (!result) result = double_enqueue(__func__, stream, run, launch);
  if (result) discard(launch);
  return result;
}
