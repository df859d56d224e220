#!/usr/bin/env bash
# run_jobs.sh [JOB=1:N] LOG COMMAND...: runs the jobs at once on this machine. It is called as run.pl is.
set -uo pipefail

first=1 last=1 name=
if [[ ${1:-} =~ ^([A-Za-z_]+)=([0-9]+):([0-9]+)$ ]]; then
  name=${BASH_REMATCH[1]} first=${BASH_REMATCH[2]} last=${BASH_REMATCH[3]}
  shift
fi
(($# > 1)) || { echo "usage: $0 [JOB=1:N] LOG COMMAND..." >&2; exit 2; }
logs=$1 line=
for word in "${@:2}"; do
  # A word such as | or > is the shell's, and one with a space in it is a single argument.
  if [[ ! $word || $word == *[[:space:]]* ]]; then line+="${word@Q} "; else line+="$word "; fi
done

declare -A log_of
trap 'for job in $(jobs -p); do kill -- "-$job"; done 2>/dev/null; exit 130' INT TERM HUP
set -m # Each job is a process group, so that its whole pipeline can be stopped.
for ((job = first; job <= last; job++)); do
  log=${logs//"$name"/$job} command=${line//"$name"/$job}
  mkdir -p "$(dirname "$log")"
  echo "# $command" >"$log"
  bash -o pipefail -c "$command" </dev/null >>"$log" 2>&1 &
  log_of[$!]=$log
done
set +m

status=0
for process in "${!log_of[@]}"; do
  wait "$process" && continue
  status=1 log=${log_of[$process]}
  echo "$0: a job failed. See $log" >&2
  { grep -m 1 -a ^ERROR "$log" || tail -n 1 "$log"; } >&2
done
exit $status
