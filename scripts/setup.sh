# shellcheck shell=bash
# Sourced by the other scripts: installs missing Debian packages, and builds. All of its output goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Each entry is a Debian package, and a program or a header that shows it is there.
# shellcheck disable=SC2034  # for the scripts that source this one
{
  build_packages=(g++:c++ cmake:cmake ninja-build:ninja pkg-config:pkg-config
    libbenchmark-dev:benchmark/benchmark.h libhwloc-dev:hwloc.h libnuma-dev:numaif.h
    libspdlog-dev:spdlog/spdlog.h libfmt-dev:fmt/format.h libcli11-dev:CLI/CLI.hpp
    nlohmann-json3-dev:nlohmann/json.hpp libhwy-dev:hwy/highway.h zlib1g-dev:zlib.h libsqlite3-dev:sqlite3.h
    rapidjson-dev:rapidjson/reader.h libboost-math-dev:boost/math/distributions.hpp libutfcpp-dev:utf8.h
    libdw-dev:elfutils/libdwfl.h)
  report_packages=(libjs-chart.js)
  test_packages=(libgtest-dev:gtest/gtest.h libgmock-dev:gmock/gmock.h python3-pytest:pytest git:git
    libsimde-dev:simde/x86/avx512.h python3-numpy)
}

stage() { printf '[%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$1" >&2; }

is_present() {
  local package=${1%%:*} sign=${1#*:} prefix prefixes
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] && return
  if [[ $sign == *.h || $sign == *.hpp ]]; then
    IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}"
    for prefix in "${prefixes[@]}"; do [[ -n $prefix && -e $prefix/include/$sign ]] && return; done
    return 1
  fi
  [[ $1 == *:* ]] && command -v "$sign" >/dev/null
}

# Installs those of its arguments that are missing. If it cannot, it lists them and returns 4.
install_packages() {
  local entry missing=() as_root=() obstacle=
  for entry in "$@"; do is_present "$entry" || missing+=("${entry%%:*}"); done
  ((${#missing[@]} == 0)) && return

  if ! command -v apt-get >/dev/null; then
    obstacle="there is no apt-get"
  elif ((EUID != 0)); then
    # sudo may ask for a password only where somebody can type one.
    if [[ -t 0 ]]; then as_root=(sudo); else as_root=(sudo -n); fi
    "${as_root[@]}" true 2>/dev/null || obstacle="you are not root, and sudo does not work"
  fi
  if [[ -z $obstacle ]]; then
    stage "installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >/dev/null 2>&1 || true
    run_quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      "${missing[@]}" && return
    obstacle="apt-get failed"
  fi
  cat >&2 <<END
cannot install these packages, because $obstacle: ${missing[*]}
  on Debian or Ubuntu:  sudo apt-get install ${missing[*]}
  elsewhere:            install the same libraries, and name their prefix in CMAKE_PREFIX_PATH
END
  return 4
}

# What the programs need. They build without the report's charts, so that lack does not stop us.
# shellcheck disable=SC2120  # more packages are optional
install_build_packages() {
  install_packages "${build_packages[@]}" "${report_packages[@]}" "$@" && return
  install_packages "${build_packages[@]}" "$@" 2>/dev/null
  echo "going on without ${report_packages[*]}: readbench will write no HTML pages" >&2
}

# Runs a command, and shows its output only if it fails.
run_quietly() {
  local output
  output=$("$@" 2>&1) && return
  echo "$output" >&2
  return 1
}

# Turns Ninja's output into a counter on a terminal, and into a line for each quarter elsewhere.
show_progress() {
  local line percent shown=0
  while IFS= read -r line; do
    [[ $line =~ ^\[([0-9]+)/([0-9]+)\] ]] || continue
    percent=$((100 * BASH_REMATCH[1] / BASH_REMATCH[2]))
    if [[ -t 2 ]]; then
      printf '\r       %d of %d steps' "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}" >&2
    elif ((BASH_REMATCH[2] > 20 && percent / 25 > shown && percent < 100)); then
      shown=$((percent / 25))
      stage "  ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]} steps"
    fi
  done
  if [[ -t 2 ]]; then printf '\r\033[K' >&2; fi
}

# Builds TARGET in build/. The other arguments go to CMake. One script builds at a time, as ranks may start at once.
build() (
  local target=$1
  shift
  cd "$root" || exit
  if [[ -x build/bin/readbench && ! -w build ]]; then
    echo "build/ is not yours to write, so it is used as it is" >&2
    exit 0
  fi
  mkdir -p build
  exec 9>build/.lock
  flock 9
  if (($# > 0)) || [[ ! -e build/build.ninja ]]; then
    stage "configuring"
    run_quietly cmake --preset release "$@" || exit
  fi
  stage "building $target"
  set -o pipefail
  NINJA_STATUS='[%f/%t] ' cmake --build build --parallel "$(nproc)" --target "$target" 2>&1 | tee build/last.log |
    show_progress && exit
  grep -v '^\[[0-9]*/[0-9]*\]' build/last.log >&2
  exit 1
)
