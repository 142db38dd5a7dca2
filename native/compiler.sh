# How build and test/build compile. They source it from this folder, and set $out.
# shellcheck shell=sh disable=SC2086,SC2154
cc=${CC:-cc}
warnings='-Wall -Wextra -Werror'

have_compiler() {
  [ "$(uname -s)" = Linux ] && command -v "${cc%% *}" >/dev/null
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
