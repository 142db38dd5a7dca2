# How the build scripts compile. They source it from this folder, and set $out.
# shellcheck shell=sh disable=SC2086,SC2154
cc=${CC:-cc}
warnings='-Wall -Wextra -Werror'

# A compiler can be installed without the C library's headers.
have_compiler() {
  [ "$(uname -s)" = Linux ] && echo '#include <dlfcn.h>' | $cc -E - >/dev/null 2>&1
}

compile() {
  $cc -std=gnu11 -O2 $warnings -Iinclude ${CFLAGS:--s} "$@"
}

# usage: library NAME ARGUMENT...
library() {
  name=$1
  shift
  # Before glibc 2.34 the loader's functions live in libdl, so it is always linked.
  libdl=$([ -f "$($cc -print-file-name=libdl.so.2)" ] && echo -Wl,--no-as-needed -l:libdl.so.2 || true)
  compile -shared -fPIC -fvisibility=hidden "$@" $libdl -o "$out/$name"
}
