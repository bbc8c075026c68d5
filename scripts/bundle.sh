#!/usr/bin/env bash
# Makes a folder that runs on another x86-64 Linux machine with only a device driver. Its run.sh tests and
# measures the devices there.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

usage() {
  echo "usage: scripts/bundle.sh [--from BUILD] [FOLDER]"
  echo "  FOLDER        where the bundle goes (default: build/bundle)"
  echo "  --from BUILD  take the programs from this finished build, made with -DREADBENCH_TESTS=ON"
}

fail() {
  echo "error: $2" >&2
  echo "  $3" >&2
  exit "$1"
}

limit_mib=40
build=
folder=
while (($# > 0)); do
  case $1 in
    -h | --help)
      usage
      exit 0
      ;;
    --from)
      [[ -n ${2:-} ]] || fail 2 "--from needs a folder" "$(usage)"
      build=$2
      shift
      ;;
    -*) fail 2 "there is no option $1" "$(usage)" ;;
    *)
      [[ -z $folder ]] || fail 2 "a bundle goes in one folder" "$(usage)"
      folder=$1
      ;;
  esac
  shift
done
folder=${folder:-$root/build/bundle}

[[ $(uname -m) == x86_64 ]] || fail 4 "a bundle is for x86-64, and this host is $(uname -m)" "make it on an x86-64 host"
if [[ -e $folder && ! -f $folder/system/glibc-version && -n $(ls -A "$folder") ]]; then
  fail 2 "$folder exists and is not a bundle" "choose a new folder"
fi

if [[ -z $build ]]; then
  build=$root/build
  install_build_packages "${test_packages[@]}"
  build all -DREADBENCH_TESTS=ON
fi
for program in readbench devices_test; do
  [[ -x $build/bin/$program ]] || fail 2 "$build has no bin/$program" "build it with -DREADBENCH_TESTS=ON"
done
shopt -s nullglob
plugins=("$build"/lib/readbench/{cuda,hip,opencl}.s[o])
((${#plugins[@]} > 0)) || fail 4 "$build has no device plug-in" "install a toolkit, as docs/devices.md says"

# Results that were gathered in an older bundle stay.
mkdir -p "$folder"
rm -rf "${folder:?}"/{bin,lib,system}
mkdir -p "$folder"/{bin,lib/readbench,system}
getconf GNU_LIBC_VERSION | cut -d' ' -f2 >"$folder/system/glibc-version"
cp "$build"/bin/{readbench,devices_test} "$build"/bin/bare_cop[y] "$folder/bin/"
cp "${plugins[@]}" "$folder/lib/readbench/"
install -m 755 "$root/scripts/bundle-run.sh" "$folder/run.sh"
install -m 755 "$root/scripts/bundle-launch.sh" "$folder/readbench"
cp "$root/LICENSE" "$root/docs/devices.md" "$folder/"
strip "$folder"/bin/* "$folder"/lib/readbench/*

# The C and C++ runtimes go apart, since a driver may need the newer ones of its own host. HIP's runtime stays
# behind: it belongs with its driver, and loads a compiler that is larger than the whole bundle may be.
for file in "$folder"/bin/* "$folder"/lib/readbench/{cuda,opencl}.s[o]; do
  ldd "$file" | sed -n 's/^\s*\(\S*\) => \(.*\) (0x.*/\1 \2/p' | while read -r name path; do
    case $name in
      libc.so.* | libm.so.* | libdl.so.* | librt.so.* | libpthread.so.* | libstdc++.so.* | libgcc_s.so.*) place=system ;;
      *) place=lib ;;
    esac
    [[ -e $folder/$place/$name ]] || cp -L "$path" "$folder/$place/$name"
  done
done

# A driver asks for these, and they must come from the same glibc as libc.
libc_dir=$(dirname "$(ldd "$folder/bin/readbench" | sed -n 's/^\s*libc.so.6 => \(.*\) (0x.*/\1/p')")
cp -L "$libc_dir"/{ld-linux-x86-64.so.2,libdl.so.2,libpthread.so.0,librt.so.1,libutil.so.1} "$folder/system/"

# The plug-in loads CUPTI by itself, so ldd does not list it.
cupti=$(sed -n 's/^READBENCH_CUPTI_FILE:FILEPATH=//p' "$build/CMakeCache.txt")
if [[ -f $cupti && -f $folder/lib/readbench/cuda.so ]]; then cp -L "$cupti" "$folder/lib/"; fi

size_kib=$(du -skc --apparent-size "$folder"/{bin,lib,system} | tail -1 | cut -f1)
((size_kib < limit_mib * 1024)) ||
  fail 3 "the bundle takes $((size_kib / 1024)) MiB, and the limit is $limit_mib" "make it from a release build"
echo "$folder: $(((size_kib + 1023) / 1024)) MiB, with $(basename -a -s .so "${plugins[@]}" | xargs)"
echo "copy it to the machine with the device, and there run: ./run.sh"
