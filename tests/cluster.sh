#!/usr/bin/env bash
# Runs examples/cluster on a real Slurm of two nodes, kills one task midway, and compares with a single run.
#
#   tests/cluster.sh target/debug/seqsweep
#
# Needs root, Debian's slurmctld, slurmd, slurm-client and iproute2, and snakemake with its Slurm executor. The daemons
# live in namespaces of their own: they reach only their own loopback, and end with this script.
set -euo pipefail
if [ $$ != 1 ]; then
  exec timeout --signal=KILL 600 unshare --net --uts --pid --mount --mount-proc --fork --kill-child "$0" "$@"
fi
project=$(realpath "$(dirname "$0")/..")
PATH=$(dirname "$(realpath "$1")"):$PATH
scratch=$(mktemp -d)
trap '[ $? = 0 ] || find . -name "*.log" -exec tail -n 15 {} +; rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache

wait_for() {
  for _ in $(seq 3000); do "$@" && return; sleep 0.05; done
  echo "gave up waiting for: $*" >&2
  return 1
}

start_slurm() {
  hostname localhost
  ip link set lo up
  # Without a second address, the resolver takes the machine for one that has no IPv4.
  ip address add 127.0.0.2/8 dev lo
  mkdir state one two
  # Snakemake hides SLURM_CONF from its jobs. Only this namespace sees the mount.
  mount -t tmpfs tmpfs /etc/slurm
  cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
ProctrackType=proctrack/linuxproc
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation=$scratch/state
SlurmctldPidFile=$scratch/controller.pid
SlurmdPidFile=$scratch/%n.pid
SlurmdSpoolDir=$scratch/%n
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1 RealMemory=4000
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=1 RealMemory=4000
PartitionName=all Nodes=one,two Default=YES
CONF
  slurmctld -D >controller.log 2>&1 &
  slurmd -D -N one >one.log 2>&1 &
  slurmd -D -N two >two.log 2>&1 &
  wait_for are_both_idle
}

are_both_idle() { [ "$(sinfo --noheader --format='%D %t' 2>/dev/null)" = "2 idle" ]; }

# A checkpoint after each tiny batch makes a shard last some seconds.
write_job() {
  for _ in $(seq 1000); do cat "$project/examples/data/proteins.fa"; done >db.fa
  printf '>other\nMKVLAWGHEDCWYFPNQRST\n' >other.fa
  cat >job.toml <<JOB
command = "search"
query = "$project/examples/data/queries.fa"
db = "db.fa"
backend = "cpu"
batch-size = "4K"
checkpoint-every = 0
JOB
  seqsweep run job.toml --quiet -o single.tsv
  [ -s single.tsv ]
}

check() {
  cmp single.tsv "$1"
  grep -q "resuming from" "$2"
  echo "ok: $1 equals a single run's output, after a resume"
}

with_the_script() {
  # The parts of an earlier job with other queries must not be taken for this one's.
  mkdir -p array.tsv.parts/of-3
  for shard in 1 2 3; do
    seqsweep search -q other.fa -d other.fa --backend cpu --quiet --shard $shard/3 -o array.tsv.parts/of-3/$shard.part
  done
  merge=$("$project/examples/cluster/slurm-array.sh" job.toml 3 array.tsv --comment=given)
  scontrol show job "$merge" | grep -q Comment=given
  wait_for [ -e array.tsv.parts/of-3/2.checkpoint ]
  scontrol requeue "$(squeue --noheader --name=seqsweep --format=%F | head -n 1)_2"
  wait_for [ -e array.tsv ]
  check array.tsv array.tsv.parts/of-3/2.log
}

workflow() { snakemake -s "$project/examples/cluster/Snakefile" --config job=job.toml shards=2 mem_mb=1000 "$@"; }

with_snakemake_on_slurm() {
  workflow gpus=0 out=slurm.tsv --executor slurm --jobs 2 --set-threads shard=1 merge=1 --slurm-no-account \
    --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 \
    >snakemake.log 2>&1 &
  local snakemake=$!
  wait_for [ -e slurm.tsv.parts/1-of-2.checkpoint ]
  scancel --full --signal=KILL "$(squeue --noheader --format='%i %k' | awk '/wildcards_1$/ { print $1 }')"
  wait $snakemake
  check slurm.tsv slurm.tsv.parts/1-of-2.log
}

with_snakemake_alone() {
  workflow out=local.tsv --cores 2 >snakemake.log 2>&1
  cmp single.tsv local.tsv
  grep -q "resources:.*gpu=1" snakemake.log
  touch db.fa
  workflow out=local.tsv --dry-run 2>&1 | grep "Updated input files: .*db.fa" >/dev/null
  echo "ok: local.tsv equals a single run's output"
}

start_slurm
write_job
with_the_script
with_snakemake_on_slurm
with_snakemake_alone
scontrol --oneliner show jobs >jobs.log
grep -q " NodeList=one " jobs.log
grep -q " NodeList=two " jobs.log
