#!/usr/bin/env bash
# From a long recording, or a folder of them, to stories, entities, alerts and the web page. See README.md.
set -euo pipefail

operands="AUDIO WORK"
. "$(dirname "$0")/../common/back_end.sh" # For in_part, --metadata and --extract-opts.
unset old_lm language entities
ctc= index= profiles= deliver=false serve=false port=8000
. "$(dirname "$0")/../stages.sh"
audio=$1 work=$2 some_failed=false

command -v lattice-ie >/dev/null || die "lattice-ie is not on PATH."
[[ $deliver =~ ^(true|false)$ && $serve =~ ^(true|false)$ ]] || die "--deliver and --serve take true or false."
[[ $deliver == false || $profiles ]] || die "--deliver true needs --profiles."
[[ ! $profiles || -f $profiles ]] || die "$profiles: no such file."

decoded=$work/decoded own_index=$work/broadcast.index
index=${index:-$own_index}
reading=("$decoded" --data "$decoded" ${metadata:+--metadata "$metadata"} --jobs "$jobs" $extract_opts)
# A trial has a state of its own, or what it raised would count as sent. An archive keeps one for all runs.
if [[ $deliver == true ]]; then state=$index.alerts; else state=$work/trial.alerts; fi

if begins 0 "partitioning and decoding"; then
  in_part decode "$audio" -o "$decoded" ${metadata:+--metadata "$metadata"} ${ctc:+--ctc "$ctc"} \
    ${lm:+--lm "$lm"} --jobs "$jobs"
fi
((stop_stage < 1)) || needs "$decoded/segments" 0
if begins 1 "stories"; then in_part stories "${reading[@]}" -o "$work/stories.jsonl"; fi
if begins 2 "entities"; then in_part extract "${reading[@]}" -o "$work/entities.jsonl"; fi
if begins 3 "the index"; then
  # Another decoding may have cut other utterances, which would not replace the old ones.
  [[ $index != "$own_index" ]] || rm -f "$own_index"{,-wal,-shm}
  in_part index add "$index" "${reading[@]}" >&2
fi
((stop_stage < 4)) || needs "$index" 3
if [[ $profiles ]] && begins 4 "alerts"; then
  if [[ $deliver == true ]]; then
    in_part alerts "$profiles" "$index" --state "$state" -o "$work/delivered.jsonl"
  else
    python3 "$scripts/without_destinations.py" "$profiles" >"$work/trial.toml" || exit 2
    rm -f "$state"{,-wal,-shm}
    : >"$work/alerts.jsonl"
    in_part alerts "$work/trial.toml" "$index" --state "$state" -o "$work/alerts.jsonl"
  fi
fi
! $some_failed || echo "$0: what is named above failed, and is left out." >&2
if begins 5 "the web page"; then
  page=(lattice-ie serve "$index" --alerts "$state" --port "$port")
  printf '%q ' "${page[@]}" && echo
  [[ $serve == false ]] || exec "${page[@]}"
fi
! $some_failed
