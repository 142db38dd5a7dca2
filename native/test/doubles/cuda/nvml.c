/*
 * Test double of libnvidia-ml, as far as NCCL uses it: devices that reach each other over PCIe,
 * with no NVLink. A device's handle is its number plus one.
 */
#include "driver.h"

enum { NVML_SUCCESS = 0, NVML_ERROR_NOT_SUPPORTED = 3, NVML_ERROR_NOT_FOUND = 6 };

#define UNSUPPORTED(name) \
  EXPORT int name(void) { return NVML_ERROR_NOT_SUPPORTED; }

SUCCEEDS(nvmlInit_v2)
SUCCEEDS(nvmlShutdown)
UNSUPPORTED(nvmlDeviceGetNvLinkState)
UNSUPPORTED(nvmlDeviceGetNvLinkCapability)
UNSUPPORTED(nvmlDeviceGetFieldValues)

EXPORT const char *nvmlErrorString(void) { return "an error of the NVML test double"; }

EXPORT int nvmlDeviceGetCount_v2(unsigned *count) {
  *count = installed_devices();
  return NVML_SUCCESS;
}

EXPORT int nvmlDeviceGetHandleByIndex(unsigned index, uintptr_t *device) {
  *device = index + 1;
  return index < (unsigned)installed_devices() ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

EXPORT int nvmlDeviceGetHandleByPciBusId(const char *bus_id, uintptr_t *device) {
  return nvmlDeviceGetHandleByIndex(strtol(strchr(bus_id, ':') + 1, NULL, 16) - FIRST_BUS, device);
}

EXPORT int nvmlDeviceGetIndex(uintptr_t device, unsigned *index) {
  *index = device - 1;
  return NVML_SUCCESS;
}

EXPORT int nvmlDeviceGetCudaComputeCapability(UNUSED uintptr_t device, int *major, int *minor) {
  *major = COMPUTE_CAPABILITY;
  *minor = 0;
  return NVML_SUCCESS;
}

EXPORT int nvmlDeviceGetP2PStatus(UNUSED uintptr_t from, UNUSED uintptr_t to, UNUSED int capability,
                                  int *status) {
  *status = 0; /* NVML_P2P_STATUS_OK */
  return NVML_SUCCESS;
}

typedef struct {
  char short_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
} PciInfo;

EXPORT int nvmlDeviceGetPciInfo_v3(uintptr_t device, PciInfo *info) {
  *info = (PciInfo){.bus = (FIRST_BUS + device - 1) & 0xff};
  snprintf(info->short_bus_id, sizeof info->short_bus_id, BUS_ID_FORMAT, info->bus);
  snprintf(info->bus_id, sizeof info->bus_id, "0000" BUS_ID_FORMAT, info->bus);
  return NVML_SUCCESS;
}

EXPORT int nvmlDeviceGetCurrPcieLinkGeneration(UNUSED uintptr_t device, unsigned *generation) {
  *generation = 4;
  return NVML_SUCCESS;
}

EXPORT int nvmlDeviceGetCurrPcieLinkWidth(UNUSED uintptr_t device, unsigned *lanes) {
  *lanes = 16;
  return NVML_SUCCESS;
}
