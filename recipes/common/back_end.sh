# The stages after decoding, for any recogniser. Source this before stages.sh: these variables are then options.

lm=         # Rescores the lattices: an ARPA file, or en. Empty or none: no rescoring.
old_lm=     # The model that they were decoded with, before any word was added to it.
metadata=
language=en
entities=   # Labelled entities to score against; by default DATA/reference.jsonl, if it is there.
extract_opts= # More options for `extract` and `index add`, such as "--grammar names.tsv".

# back_end FIRST_STAGE LATTICES DATA OUT [options for reading LATTICES]...
# Runs four stages, and writes only under OUT. DATA is a Kaldi data folder or Lhotse manifests.
# If only some utterances fail, the rest go through every stage, and then it fails.
back_end() {
  local first=$1 lattices=$2 data=$3 out=$4 some_failed=false
  local shared=(--data "$data" --language "$language" --jobs "${nj:-1}") names=(${metadata:+--metadata "$metadata"})
  local first_pass=("$lattices" "${@:5}" "${shared[@]}") rescored=$out/rescored/lat.1.gz
  local best=("${first_pass[@]}")
  if rescores; then best=("$rescored" "${shared[@]}"); fi
  mkdir -p "$out"

  if rescores && begins "$first" "rescoring"; then
    mkdir -p "$out/rescored"
    in_part lattice rescore "${first_pass[@]}" --lm "$lm" --old-lm "$old_lm" --to kaldi -o "$rescored"
  fi
  if begins $((first + 1)) "entities"; then
    in_part extract "${best[@]}" "${names[@]}" $extract_opts -o "$out/entities.jsonl"
  fi
  if begins $((first + 2)) "the index"; then
    in_part index add "$out/index" "${best[@]}" "${names[@]}" $extract_opts
  fi
  if begins $((first + 3)) "scores"; then
    local scores=$out/scores labelled=${entities:-$data/reference.jsonl}
    mkdir -p "$scores"
    rm -f "$scores"/{first_pass,rescored,recovered,entities}.json
    if [[ -s $data/text ]]; then
      in_part score wer "${first_pass[@]}" -o "$scores/first_pass.json"
      if rescores; then in_part score wer "${best[@]}" -o "$scores/rescored.json"; fi
      if [[ $metadata ]]; then in_part score wer "${best[@]}" "${names[@]}" -o "$scores/recovered.json"; fi
    fi
    if [[ $entities || -f $labelled ]]; then
      lattice-ie score entities "$out/entities.jsonl" --reference "$labelled" --language "$language" \
        -o "$scores/entities.json"
    fi
    python3 "$common/results.py" "$out"
  fi
  ! $some_failed || { echo "$0: the files or utterances named above failed, and are left out." >&2; return 1; }
}

in_part() {
  lattice-ie "$@" || { (($? == 1)) && some_failed=true; } || exit 2
}

rescores() {
  [[ $lm && $lm != none ]] || return 1
  [[ $old_lm ]] || die "--lm needs --old-lm, the model that the lattices were decoded with, or both would count."
}

# first_pass_lm OUTPUT [options of `lm prune`]...
# The embedded trigram, cut down for a quick graph. Rescore with `--lm en --old-lm OUTPUT`.
first_pass_lm() {
  mkdir -p "$(dirname "$1")"
  lattice-ie lm prune en --order 2 --threshold 1e-6 -o "$@"
}
