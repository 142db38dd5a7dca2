/*
 * Test double of libcuda: virtual memory management, through which NCCL allocates and shares its
 * buffers. No kernel reads those on the device, so a reserved range is simply private device
 * memory. Host memory is mapped over such a range from a file, which other processes can import.
 */
#include <sys/mman.h>

#include "driver.h"

enum { GRANULARITY = 2 << 20 };

typedef struct {
  CUmemAllocationProp properties;
  /* -1 for device memory. */
  int file;
  /* One for each handle given out, and one for each mapping. */
  _Atomic int references;
} Physical;

typedef struct Mapping {
  struct Mapping *next;
  CUdeviceptr address;
  Physical *physical;
} Mapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Mapping *mappings;

static Physical *physical_of(CUmemGenericAllocationHandle handle) {
  return (Physical *)(uintptr_t)handle;
}

/* Under the lock. */
static Mapping **link_to(CUdeviceptr address) {
  Mapping **link = &mappings;
  while (*link && (*link)->address != address) link = &(*link)->next;
  return link;
}

static void release(Physical *physical) {
  if (--physical->references) return;
  if (physical->file >= 0) close(physical->file);
  free(physical);
  double_count_live(LIBRARY, -1);
}

CUresult cuMemGetAllocationGranularity(size_t *bytes, UNUSED const CUmemAllocationProp *properties,
                                       UNUSED CUmemAllocationGranularity_flags option) {
  *bytes = GRANULARITY;
  return CUDA_SUCCESS;
}

static CUmemGenericAllocationHandle create(CUmemAllocationProp properties, int file) {
  Physical *made = double_calloc(sizeof *made);
  *made = (Physical){properties, file, 1};
  double_count_live(LIBRARY, 1);
  return (uintptr_t)made;
}

static int new_file(size_t bytes) {
  int file = memfd_create("xccl-double", MFD_CLOEXEC);
  if (file >= 0 && ftruncate(file, bytes)) close(file), file = -1;
  return file;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, UNUSED unsigned long long flags) {
  int file = -1;
  if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE && (file = new_file(bytes)) < 0)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *handle = create(*properties, file);
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  release(physical_of(handle));
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, UNUSED size_t alignment,
                             UNUSED CUdeviceptr wanted, UNUSED unsigned long long flags) {
  LIBRARY_CALL;
  return cuMemAlloc_v2(address, bytes);
}

CUresult cuMemAddressFree(CUdeviceptr address, UNUSED size_t bytes) {
  LIBRARY_CALL;
  return cuMemFree_v2(address);
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, UNUSED size_t offset,
                  CUmemGenericAllocationHandle handle, UNUSED unsigned long long flags) {
  int file = physical_of(handle)->file;
  if (file >= 0 && mmap((void *)address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                        file, 0) == MAP_FAILED)
    return CUDA_ERROR_OUT_OF_MEMORY;
  Mapping *made = double_calloc(sizeof *made);
  physical_of(handle)->references++;
  LOCK(&lock);
  *made = (Mapping){mappings, address, physical_of(handle)};
  mappings = made;
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  LOCK(&lock);
  Mapping **link = link_to(address), *found = *link;
  if (!found) return double_violation(__func__, "nothing is mapped at %#llx", address);
  *link = found->next;
  if (found->physical->file >= 0)
    mmap((void *)address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  release(found->physical);
  free(found);
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(UNUSED CUdeviceptr address, UNUSED size_t bytes,
                        UNUSED const CUmemAccessDesc *access, UNUSED size_t count) {
  return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *bytes, CUdeviceptr address) {
  return double_find_range(MEMORY, address, start, bytes) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
  CUdeviceptr start;
  TRY(cuMemGetAddressRange_v2(&start, NULL, (uintptr_t)address));
  LOCK(&lock);
  Mapping *found = *link_to(start);
  if (!found) return CUDA_ERROR_NOT_FOUND;
  found->physical->references++;
  *handle = (uintptr_t)found->physical;
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle) {
  *properties = physical_of(handle)->properties;
  return CUDA_SUCCESS;
}

/* Device memory travels as an empty file. */
CUresult cuMemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle handle,
                                      UNUSED CUmemAllocationHandleType type,
                                      UNUSED unsigned long long flags) {
  int file = physical_of(handle)->file;
  file = *(int *)descriptor = file < 0 ? new_file(0) : dup(file);
  return file < 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *descriptor,
                                        UNUSED CUmemAllocationHandleType type) {
  int file = (intptr_t)descriptor;
  bool on_host = lseek(file, 0, SEEK_END) > 0;
  CUmemLocationType where = on_host ? CU_MEM_LOCATION_TYPE_HOST_NUMA : CU_MEM_LOCATION_TYPE_DEVICE;
  *handle = create((CUmemAllocationProp){.location.type = where}, on_host ? dup(file) : -1);
  return CUDA_SUCCESS;
}
