/*
 * Test double of libnccl: loads the real library that XCCL_DOUBLE_NCCL names. That library holds a
 * private copy of the CUDA runtime, which only runs on NVIDIA's own driver. It also keeps its
 * symbol table, so in this process each function of that copy is made to jump to the double's.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stddef.h>
#include <sys/mman.h>

#include "library.h"

bool idle_kernels;
static void *library;

static _Noreturn void give_up(const char *what) {
  double_violation("test double", "cannot load the real NCCL: %s", what);
  abort();
}

/* A redirected function arrives here with its name as the argument. */
static CUresult report_missing(const char *name) {
  double_violation(name, "NCCL called this, and the test double lacks it");
  return CUDA_ERROR_NOT_SUPPORTED;
}

/* The x86-64 code `movabs $argument, %rdi; movabs $target, %rax; jmp *%rax`. */
typedef struct __attribute__((packed)) {
  uint16_t load_argument;
  const void *argument;
  uint16_t load_target;
  const void *target;
  uint16_t jump;
} Jump;

/* With a NULL `argument`, the function's own arguments pass on. */
static void write_jump(char *function, const void *target, const void *argument) {
  Jump code = {0xbf48, argument, 0xb848, target, 0xe0ff};
  size_t skipped = argument ? 0 : offsetof(Jump, load_target);
  char *page = function - (uintptr_t)function % getpagesize();
  size_t span = function + sizeof code - page;
  if (mprotect(page, span, PROT_READ | PROT_WRITE)) give_up(strerror(errno));
  memcpy(function, (char *)&code + skipped, sizeof code - skipped);
  if (mprotect(page, span, PROT_READ | PROT_EXEC)) give_up(strerror(errno));
}

/* One function of the double serves all versions of a name, such as NAME and NAME_v2. */
static void redirect(char *function, const char *name) {
  char plain[128];
  snprintf(plain, sizeof plain, "%.*s", (int)strcspn(name, "_"), name);
  void *target = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), plain);
  write_jump(function, target ?: (void *)report_missing, target ? NULL : name);
}

static bool is_runtime_function(const Elf64_Sym *symbol, const char *name) {
  return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size >= sizeof(Jump) &&
         !strncmp(name, "cuda", 4) && isupper((unsigned char)name[4]) && !strchr(name, '.');
}

/* The file stays mapped, since the redirected functions point to their names in it. */
static void redirect_runtime(const struct link_map *loaded) {
  int descriptor = open(loaded->l_name, O_RDONLY | O_CLOEXEC);
  char *file = mmap(NULL, lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (file == MAP_FAILED) give_up(strerror(errno));
  close(descriptor);
  const Elf64_Ehdr *header = (void *)file;
  const Elf64_Shdr *sections = (void *)(file + header->e_shoff), *table = sections;
  while (table->sh_type != SHT_SYMTAB)
    if (++table == sections + header->e_shnum) give_up("it has no symbol table");
  const Elf64_Sym *symbols = (void *)(file + table->sh_offset);
  for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
    const char *name = file + sections[table->sh_link].sh_offset + symbols[i].st_name;
    char *function = (char *)loaded->l_addr + symbols[i].st_value;
    if (is_runtime_function(&symbols[i], name)) redirect(function, name);
  }
}

static void load(void) {
  idle_kernels = getenv("XCCL_DOUBLE_IDLE_KERNELS");
  const char *path = getenv("XCCL_DOUBLE_NCCL");
  if (!path) give_up("XCCL_DOUBLE_NCCL is not set");
  struct link_map *loaded;
  if (!(library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) || dlinfo(library, RTLD_DI_LINKMAP, &loaded))
    give_up(dlerror());
  redirect_runtime(loaded);
  double_set_launcher(kernel_launch);
}

void *real_function(const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return dlsym(library, name) ?: (give_up(dlerror()), NULL);
}

ncclResult_t ncclGetVersion(int *version) { return REAL(ncclGetVersion)(version); }

const char *ncclGetErrorString(ncclResult_t result) { return REAL(ncclGetErrorString)(result); }
