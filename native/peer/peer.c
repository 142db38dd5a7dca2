/*
 * One rank of a C program that calls NCCL directly, which gpu-check times beside spark-xccl. It
 * takes a command on each line of its input, as RankProgram.java does, and answers "= TEXT", or
 * "! REASON" and then ends.
 *
 * usage: nccl-peer RANK RANKS DEVICE
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../nccl/plugin.h"
#include "api.h"

#define DRIVER_FUNCTIONS(X) CUDA_FUNCTIONS(X) PEER_CUDA_FUNCTIONS(X)
static struct { DRIVER_FUNCTIONS(DECLARE_POINTER) NCCL_FUNCTIONS(DECLARE_POINTER) } api;

static int rank, ranks;
static CUstream stream;
static ncclComm_t comm;

#define FAIL(format, ...) (printf("! " format "\n", __VA_ARGS__), exit(1))
#define CUDA(function, ...) check_cuda(#function, api.function(__VA_ARGS__))
#define NCCL(function, ...) check_nccl(#function, api.function(__VA_ARGS__))

static void check_cuda(const char *function, CUresult result) {
  if (result == K_CUDA_SUCCESS) return;
  const char *text = NULL;
  api.cuGetErrorString(result, &text);
  FAIL("%s: %s", function, text ? text : "unknown error");
}

static void check_nccl(const char *function, ncclResult_t result) {
  if (result)
    FAIL("%s: %s: %s", function, api.ncclGetErrorString(result), api.ncclGetLastError(NULL));
}

static void load(void) {
#define RESOLVE(result, name, ...) \
  if (!library || !(api.name = dlsym(library, #name))) FAIL("%s", dlerror());
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  DRIVER_FUNCTIONS(RESOLVE)
  library = dlopen(nccl_path(), RTLD_NOW);
  NCCL_FUNCTIONS(RESOLVE)
}

static void make_id(void) {
  ncclUniqueId id;
  NCCL(ncclGetUniqueId, &id);
  printf("= ");
  for (size_t i = 0; i < sizeof id; i++) printf("%02x", (unsigned char)id.internal[i]);
  printf("\n");
}

static void join(const char *hex) {
  ncclUniqueId id;
  for (size_t i = 0; i < sizeof id; i++)
    if (sscanf(hex + 2 * i, "%2hhx", (unsigned char *)&id.internal[i]) != 1) FAIL("bad id %s", hex);
  XcclNcclConfig config = XCCL_NCCL_CONFIG(.blocking = 1, .splitShare = XCCL_NCCL_UNSET);
  NCCL(ncclCommInitRankConfig, &comm, ranks, id, rank, (ncclConfig_t *)&config);
  printf("= joined\n");
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static struct {
  size_t bytes;
  CUdeviceptr send, recv;
  float *pinned;
} buffers;

/* `send` holds ones. */
static void prepare(size_t bytes) {
  if (bytes == buffers.bytes) return;
  if (buffers.bytes) {
    CUDA(cuMemFree_v2, buffers.send);
    CUDA(cuMemFree_v2, buffers.recv);
    CUDA(cuMemFreeHost, buffers.pinned);
  }
  buffers.bytes = bytes;
  CUDA(cuMemAlloc_v2, &buffers.send, bytes);
  CUDA(cuMemAlloc_v2, &buffers.recv, bytes);
  CUDA(cuMemHostAlloc, (void **)&buffers.pinned, bytes, 0);
  for (size_t i = 0; i < bytes / sizeof(float); i++) buffers.pinned[i] = 1;
  CUDA(cuMemcpyHtoDAsync_v2, buffers.send, buffers.pinned, bytes, stream);
}

static void all_reduce(size_t count) {
  NCCL(ncclAllReduce, (void *)buffers.send, (void *)buffers.recv, count, K_ncclFloat32, K_ncclSum,
       comm, stream);
}

/*
 * The forms are those of Form.java. Answers with the seconds that one call took. With `checks`, it
 * also checks the sums.
 */
static void time_calls(const char *form, size_t bytes, long calls, int checks) {
  int copies = !strcmp(form, "HOST"), waits = strcmp(form, "QUEUED");
  size_t count = bytes / sizeof(float);
  prepare(bytes);
  all_reduce(1); /* so that the ranks start together */
  CUDA(cuStreamSynchronize, stream);
  double start = now();
  for (long call = 0; call < calls; call++) {
    if (copies) {
      CUDA(cuMemcpyHtoDAsync_v2, buffers.recv, buffers.pinned, bytes, stream);
      CUDA(cuMemcpyDtoHAsync_v2, buffers.pinned, buffers.recv, bytes, stream);
    } else {
      all_reduce(count);
    }
    if (waits || call == calls - 1) CUDA(cuStreamSynchronize, stream);
  }
  double seconds = (now() - start) / calls;
  if (checks && !copies) {
    CUDA(cuMemcpyDtoHAsync_v2, buffers.pinned, buffers.recv, bytes, stream);
    CUDA(cuStreamSynchronize, stream);
    for (size_t i = 0; i < count; i++)
      if (buffers.pinned[i] != ranks) FAIL("element %zu of the sum is %g", i, buffers.pinned[i]);
  }
  printf("= %.9e\n", seconds);
}

int main(int count, char **arguments) {
  if (count != 4) FAIL("usage: %s RANK RANKS DEVICE", arguments[0]);
  rank = atoi(arguments[1]);
  ranks = atoi(arguments[2]);
  load();
  CUdevice device;
  CUcontext context;
  CUDA(cuInit, 0);
  CUDA(cuDeviceGet, &device, atoi(arguments[3]));
  CUDA(cuDevicePrimaryCtxRetain, &context, device);
  CUDA(cuCtxSetCurrent, context);
  CUDA(cuStreamCreate, &stream, K_CU_STREAM_DEFAULT);
  for (char line[512], word[512] = ""; fgets(line, sizeof line, stdin); fflush(stdout)) {
    size_t bytes;
    long calls;
    char checks[8];
    if (!strcmp(line, "id\n"))
      make_id();
    else if (sscanf(line, "join %511s", word) == 1)
      join(word);
    else if (sscanf(line, "time %511s %zu %ld %7s", word, &bytes, &calls, checks) == 4)
      time_calls(word, bytes, calls, !strcmp(checks, "true"));
    else
      FAIL("unknown command %s", line);
  }
  if (comm) NCCL(ncclCommDestroy, comm);
  return 0;
}
