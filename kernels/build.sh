#!/usr/bin/env bash
# Compiles kernels/NAME.cu to kernels/NAME.fatbin, for the names given or for all.
# With --check, fails if a committed fatbin differs from what its source compiles to.
# With --as 75 or --as 80, gives an H100 the code of those older GPUs, to check and time it. Do not commit the result.
# Needs nvcc 12.9.86, on the PATH or in $NVCC: only one version gives the same bytes.
set -euo pipefail
cd "$(dirname "$0")"
nvcc=${NVCC:-nvcc}
check=false
if [ "${1:-}" = --check ]; then check=true; shift; fi
"$nvcc" --version | grep -q 'V12\.9\.86' || { echo "kernels/build.sh needs nvcc 12.9.86" >&2; exit 1; }

targets=(-gencode arch=compute_90,code=compute_90)
for arch in 75 80 89 90 100 120; do targets+=(-gencode "arch=compute_$arch,code=sm_$arch"); done
if [ "${1:-}" = --as ]; then targets=(-gencode "arch=compute_$2,code=sm_90"); shift 2; fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ $# -gt 0 ] || set -- *.cu
for name in "${@%.cu}"; do
  # Older drivers cannot read compressed fatbins.
  "$nvcc" -std=c++17 -O3 --fatbin --no-compress --threads 0 -Werror all-warnings "${targets[@]}" \
    -o "$scratch/$name.fatbin" "$name.cu"
  if $check; then
    cmp -s "$scratch/$name.fatbin" "$name.fatbin" || { echo "$name.fatbin is stale: run kernels/build.sh" >&2; exit 1; }
  else
    cp "$scratch/$name.fatbin" .
  fi
done
