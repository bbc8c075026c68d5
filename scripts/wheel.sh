#!/usr/bin/env bash
# Builds one wheel into build/wheel/, with the Python package, the readbench command, and the libraries that the
# command needs. It suits every version of Python. pip fetches the tools that pack it.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"

install_build_packages python3:python3 python3-venv binutils:strip
build readbench_wheel
tools=$root/build/wheel-tools
if [[ ! -x $tools/bin/auditwheel ]]; then
  run_quietly python3 -m venv "$tools"
  run_quietly "$tools/bin/pip" install 'scikit-build-core>=0.10' 'wheel>=0.40' 'patchelf>=0.17' 'auditwheel>=6.3'
fi
PATH=$tools/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# pip packs the Python files and the metadata. The compiled files come from build/, so nothing is built twice.
run_quietly pip wheel --no-deps --no-build-isolation -C wheel.cmake=false -C wheel.platlib=true "$root"
run_quietly wheel unpack ./*.whl
run_quietly cmake --install "$root/build" --component wheel --strip --prefix compiled
unpacked=$(basename readbench-*/)
data=$unpacked/$unpacked.data/data
mkdir "$unpacked/$unpacked.data"
mv compiled/data "$data"
mv compiled/platlib/readbench/* "$unpacked/readbench/"

# The C and C++ runtimes stay the machine's own, since a driver may need newer ones than ours. So do the runtimes
# that the plug-ins of devices and MPI load, which belong with their drivers.
libraries=$data/lib/readbench/libraries
licenses=$unpacked/$unpacked.dist-info/licenses
mkdir -p "$libraries" "$licenses"
while read -r name path; do
  [[ $name =~ ^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so ]] && continue
  cp -L "$path" "$libraries/$name"
  if package=$(dpkg-query --search "*/$(basename "$(realpath "$path")")" 2>/dev/null); then
    cp "/usr/share/doc/${package%%:*}/copyright" "$licenses/${package%%:*}" || true
  fi
done < <(ldd "$data/bin/readbench" | sed -n 's/^\s*\(\S*\) => \(.*\) (0x.*/\1 \2/p')
for file in "$data/bin/readbench" "$libraries"/*; do
  patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to "$(dirname "$file")" "$libraries")" "$file"
done

# auditwheel finds the oldest systems that the wheel runs on, and names it for them.
mkdir packed
run_quietly wheel pack --dest-dir packed "$unpacked"
rm -rf "$root/build/wheel"
run_quietly auditwheel repair --wheel-dir "$root/build/wheel" --exclude 'libcudart.*' --exclude 'libamdhip64.*' \
  --exclude 'libOpenCL.*' --exclude 'libmpi*' packed/*.whl
echo "$root"/build/wheel/*.whl
