#!/usr/bin/env bash
# Submits any seqsweep job as a Slurm array, with a merge that waits for it, and prints the merge's job ID.
#
#   slurm-array.sh job.toml 8 hits.tsv --gpus=1 --cpus-per-task=8 --partition=gpu
#
# Options after the third argument go to both sbatch calls. The merge needs no GPU: MERGE_OPTIONS, such as
# "--gpus=0 --partition=cpu", are added to its call and win over the others.
#
# A pre-empted task is requeued, and resumes from its checkpoint. After any other failure, give the same command again.
# A shard whose part is whole, and was made from the same inputs and settings, is not repeated.
set -euo pipefail
[ $# -ge 3 ] || { echo "usage: $0 JOB.toml SHARDS OUT [SBATCH OPTION]..." >&2; exit 2; }
job=$1 shards=$2 out=$3
shift 3
parts=$out.parts/of-$shards
read -ra merge_options <<<"${MERGE_OPTIONS:-}"

# A mistake in the job file should not wait in the queue.
seqsweep run "$job" --shard "1/$shards" -o "$out" --print-config >/dev/null
mkdir -p "$parts"

array=$(sbatch --parsable --job-name=seqsweep --array="1-$shards" --requeue --open-mode=append \
  --output="$parts/%a.log" "$@" /dev/stdin "$job" "$shards" "$parts" <<'TASK'
#!/bin/sh
stem=$3/$SLURM_ARRAY_TASK_ID
exec seqsweep run "$1" --shard "$SLURM_ARRAY_TASK_ID/$2" -o "$stem.part" --checkpoint "$stem.checkpoint"
TASK
)

sbatch --parsable --job-name=seqsweep-merge --output="$parts/merge.log" "$@" "${merge_options[@]}" \
  --dependency="afterok:${array%%;*}" --kill-on-invalid-dep=yes /dev/stdin "$parts" "$out" <<'MERGE'
#!/bin/sh
seqsweep merge "$1"/*.part -o "$2" && rm "$1"/*.part
MERGE
