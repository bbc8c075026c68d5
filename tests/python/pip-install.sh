#!/usr/bin/env bash
# Installs readbench with pip into a new environment outside the checkout, and uses it there. It is installed from
#   package  a git URL, where the libraries of the command and of the result files are not found
#   command  a git URL, where they are
#   WHEEL    this file, which scripts/wheel.sh made
set -euo pipefail
python=${1:?usage: pip-install.sh PYTHON package|command|WHEEL}
from=${2:?usage: pip-install.sh PYTHON package|command|WHEEL}
[[ $from == *.whl ]] && from=$(realpath "$from")
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
cd "$work"
"$python" -m venv environment
PATH=$work/environment/bin:$PATH

# A repository of its own, since the checkout may have uncommitted changes.
install_from_git() {
  mkdir origin
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read -T - -c | tar -C origin -x
  git -C origin init -q
  git -C origin add .
  git -C origin -c user.name=readbench -c user.email= -c commit.gpgsign=false commit -q -m Sources
  pip install -q "$@" pytest "git+file://$work/origin"
}

case $from in
  package) PKG_CONFIG_LIBDIR=$work install_from_git -C cmake.define.CMAKE_DISABLE_FIND_PACKAGE_fmt=ON ;;
  # Optimising is most of a build's time, and the other builds have done it.
  command) install_from_git -C cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0 -Ccmake.define.READBENCH_{CUDA,HIP,MPI}=OFF ;;
  *)
    pip install -q pytest "$from"
    if ldd environment/bin/readbench | grep '=>' | grep -vE "=> $work/|lib(c|m|stdc\+\+|gcc_s)\.so"; then
      echo "error: the wheel lacks these libraries" >&2
      exit 1
    fi
    ;;
esac

python -c 'import pathlib, readbench; pathlib.Path(readbench.__file__).with_name("py.typed").stat()'
python -B -m pytest -q -p no:cacheprovider "$root/tests/python"
if [[ $from == package ]]; then
  test ! -e environment/bin/readbench
else
  environment/bin/readbench diagnose --time 1 --quiet --out runs --html page.html
  test -s page.html
  test -e environment/lib/readbench/opencl.so
fi
