# Sourced by ./run and ./check. Everything here talks on stderr only.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
# Where environment-dev.yml is installed.
tools=$root/build/dev-env
# Where training/environment.yml is installed.
trainer=$root/build/training-env
# Where environment-cuda.yml is installed, on a machine without nvcc.
cuda=$root/build/cuda-env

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
    PATH="$prefix/bin:$PATH:$cuda/bin" CC="$prefix/bin/gcc" CXX="$prefix/bin/g++" \
    CMAKE_PREFIX_PATH="$prefix" "$@"
}

# build PRESET TARGET…. Silent when there is nothing to do.
build() {
  local preset=$1 targets=("${@:2}") directory=$root/build/$1
  ensure_environment "$root/environment.yml" "$root/build/env" || return
  # The CUDA module is built as soon as nvcc is there.
  local nvcc
  nvcc=$(PATH=$PATH:$cuda/bin command -v nvcc || true)
  if [[ ! $directory/.configured -nt $root/build/env/.spec || $(<"$directory/.configured") != "$nvcc" ]]; then
    echo "xiyi: configuring the $preset build"
    with_toolchain cmake -S "$root" --preset "$preset" --fresh --log-level=WARNING >/dev/null || return
    echo "$nvcc" >"$directory/.configured"
  fi
  [[ $(with_toolchain ninja -C "$directory" -n "${targets[@]}") == *"no work to do"* ]] ||
    with_toolchain ninja -C "$directory" -j "$(nproc)" "${targets[@]}"
}
