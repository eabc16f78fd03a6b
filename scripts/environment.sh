# Sourced by ./run and ./check. Everything here talks on stderr only.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
# Where environment-dev.yml is installed.
tools=$root/build/dev-env
# Where training/environment.yml is installed.
trainer=$root/build/training-env
# Where tests/install/environment.yml is installed.
installing=$root/build/install-env
# Where environment-cuda.yml is installed, on a machine without nvcc.
cuda=$root/build/cuda-env
# Where environment-pip.yml is installed, on a machine without pip.
fetching=$root/build/pip-env

# Runs a command while holding the checkout's lock, so that two first runs do not collide.
locked() {
  mkdir -p "$root/build"
  { flock 9 && "$@" 9>&-; } 9>"$root/build/.lock" </dev/null >&2
}

create_environment() {
  local spec=$1 prefix=$2 tool
  for tool in micromamba mamba; do
    if command -v "$tool" >/dev/null; then
      "$tool" env create --yes --quiet --prefix "$prefix" --file "$spec"
      return
    fi
  done
  if command -v conda >/dev/null; then
    conda env create --quiet --prefix "$prefix" --file "$spec"
    return
  fi
  if ! python3 -m pip --version >/dev/null 2>&1; then
    echo "xiyi: set-up needs micromamba, mamba, conda, or python3 with pip" >&2
    return 1
  fi
  local packages=$root/build/bootstrap
  python3 -m pip install --quiet --upgrade --target "$packages" py-rattler==0.30.0 PyYAML==6.0.3 &&
    PYTHONPATH=$packages python3 "$root/scripts/create_environment.py" "$spec" "$prefix"
}

# ensure_environment SPEC PREFIX. The copy of SPEC is written last, so an interrupted or outdated
# environment is laid again.
ensure_environment() {
  local spec=$1 prefix=$2
  cmp -s "$spec" "$prefix/.spec" && return
  echo "xiyi: installing ${spec#"$root"/} from conda-forge into $prefix"
  rm -rf "$prefix"
  if ! create_environment "$spec" "$prefix"; then
    echo "xiyi: could not install ${spec#"$root"/}; check the network and the free disk space"
    return 1
  fi
  cp "$spec" "$prefix/.spec"
}

# Runs a command with the project's toolchain, whatever compiler flags the caller's shell holds.
with_toolchain() {
  local prefix=$root/build/env
  env -u CFLAGS -u CXXFLAGS -u CPPFLAGS -u LDFLAGS -u LIBRARY_PATH -u CPATH \
    PATH="$prefix/bin:$PATH:$cuda/bin:$fetching/bin" CC="$prefix/bin/gcc" CXX="$prefix/bin/g++" \
    CMAKE_PREFIX_PATH="$prefix" "$@"
}

# build PRESET TARGET…. Silent when there is nothing to do.
build() {
  local preset=$1 targets=("${@:2}") directory=$root/build/$1
  ensure_environment "$root/environment.yml" "$root/build/env" || return
  # The CUDA module is built as soon as nvcc is there, and the Python package once ./check's tools are.
  local found python=()
  if [[ $preset == release ]] && compgen -G "$tools/lib/python3*/site-packages/nanobind" >/dev/null; then
    python=(-DXIYI_PYTHON=ON "-DPython_EXECUTABLE=$tools/bin/python")
  fi
  found="$(PATH=$PATH:$cuda/bin command -v nvcc || true) ${python[*]}"
  if [[ ! $directory/.configured -nt $root/build/env/.spec || $(<"$directory/.configured") != "$found" ]]; then
    echo "xiyi: configuring the $preset build"
    python3 -m pip --version >/dev/null 2>&1 ||
      ensure_environment "$root/environment-pip.yml" "$fetching" || return
    with_toolchain cmake -S "$root" --preset "$preset" "${python[@]}" --fresh --log-level=WARNING \
      "-DXIYI_DOWNLOADS=$root/build/downloads" >/dev/null || return
    echo "$found" >"$directory/.configured"
  fi
  [[ $(with_toolchain ninja -C "$directory" -n "${targets[@]}") == *"no work to do"* ]] ||
    with_toolchain ninja -C "$directory" -j "$(nproc)" "${targets[@]}"
}

# pip_install PREFIX ARGS…
pip_install() {
  "$1/bin/python" -m pip install --quiet --root-user-action=ignore "${@:2}" >&2
}

ensure_tools() {
  locked ensure_environment "$root/environment-dev.yml" "$tools" &&
    pip_install "$tools" --requirement "$root/tests/requirements.txt"
}

ensure_install_tools() {
  locked ensure_environment "$root/tests/install/environment.yml" "$installing" &&
    pip_install "$installing" --requirement "$root/tests/install/requirements.txt"
}

# Lays the Python package in build/release/site, as a wheel would hold it.
lay_package() {
  ensure_tools && locked build release xiyi_cli xiyi_python &&
    rm -rf "$root/build/release/site" &&
    with_toolchain cmake --install "$root/build/release" --component python \
      --prefix "$root/build/release/site/xiyi" >/dev/null
}
