/* The dynamic loader, bound to the symbol versions that every glibc has, whichever builds it. */
#ifndef XCCL_DL_H
#define XCCL_DL_H

#include <dlfcn.h>

#if defined(__GLIBC__) && defined(__x86_64__)
#define XCCL_OLDEST_GLIBC "GLIBC_2.2.5"
#elif defined(__GLIBC__) && defined(__aarch64__)
#define XCCL_OLDEST_GLIBC "GLIBC_2.17"
#endif

#ifdef XCCL_OLDEST_GLIBC
__asm__(".symver dlopen,dlopen@" XCCL_OLDEST_GLIBC);
__asm__(".symver dlsym,dlsym@" XCCL_OLDEST_GLIBC);
__asm__(".symver dlclose,dlclose@" XCCL_OLDEST_GLIBC);
__asm__(".symver dlerror,dlerror@" XCCL_OLDEST_GLIBC);
#endif

#endif
