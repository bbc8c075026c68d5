#!/usr/bin/env bash
# In a bundle, this is ./readbench. It runs bin/readbench, or the program that BUNDLE_PROGRAM names, with the
# bundle's libraries. BUNDLE_LIBC=own or host overrides the choice of the C and C++ runtimes.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
program=$here/bin/${BUNDLE_PROGRAM:-readbench}
libraries=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export READBENCH_PLUGIN_PATH=$here/lib/readbench

# The host's own are best wherever they are new enough, since its drivers were built for them.
host_will_do() {
  local host
  host=$(getconf GNU_LIBC_VERSION 2>/dev/null) || return 1
  printf '%s\n' "$(<"$here/system/glibc-version")" "${host#* }" | sort -V -C &&
    LD_LIBRARY_PATH=$libraries "$here/bin/readbench" --version &>/dev/null
}

if [[ ${BUNDLE_LIBC:-} == host ]] || { [[ ${BUNDLE_LIBC:-} != own ]] && host_will_do; }; then
  LD_LIBRARY_PATH=$libraries exec "$program" "$@"
fi
exec "$here/system/ld-linux-x86-64.so.2" --library-path "$here/system:$libraries" "$program" "$@"
