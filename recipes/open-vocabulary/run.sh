#!/usr/bin/env bash
# Table 3 of Allauzen and Gauvain (2005), and a list of names that nobody spoke. See README.md.
set -euo pipefail

usage="usage: $0 [--stage N] [--stop-stage N] [--jobs N] DATA WORK"
stage=0 stop_stage=5 jobs=1
while [[ ${1:-} == --* ]]; do
  [[ ${2:-} =~ ^[0-9]+$ ]] || { echo "$usage" >&2; exit 2; }
  case $1 in
    --stage) stage=$2 ;;
    --stop-stage) stop_stage=$2 ;;
    --jobs) jobs=$2 ;;
    *) echo "$usage" >&2; exit 2 ;;
  esac
  shift 2
done
[[ $# == 2 ]] || { echo "$usage" >&2; exit 2; }
data=$1 work=$2 scripts=$(dirname "$0")/local

begins() {
  ((stage <= $1 && $1 <= stop_stage)) && echo "stage $1: $2" >&2
}

decode() {
  lattice-ie decode "$data/audio" --data "$data" --jobs "$jobs" -o "$work/$1" "${@:2}"
}

if begins 0 "references and word lists"; then python "$scripts/prepare.py" "$data" "$work"; fi
if begins 1 "baseline"; then decode baseline; fi
if begins 2 "metadata"; then decode metadata --metadata "$data/metadata.jsonl"; fi
if begins 3 "oracle"; then decode oracle --metadata "$work/oracle.jsonl"; fi
if begins 4 "unspoken names"; then decode unspoken --metadata "$work/unspoken.txt"; fi
if begins 5 "the table"; then python "$scripts/table.py" "$work" | tee "$work/results.md"; fi
