# Sourced by run.sh: what HMM and CTC models have in common.

data=$exp/data given_lm=$old_lm
# The scripts import lattice_ie, so they run in the Python that it is installed in.
python=$(dirname "$(realpath "$(command -v lattice-ie)")")/python3
[[ -x $python ]] || python=python3
if [[ ! $decode_dir && ! $old_lm && ! ($model_dir && -f ${lang:-$model_dir/lang}/G.fst) ]]; then
  old_lm=$exp/lm/first_pass.arpa lm=${lm:-en}
fi
rescores || true # A missing --old-lm shows now, and not after the decode.

first_there() {
  local path
  for path; do [[ ! -e $path ]] || { echo "$path"; return; }; done
}

renew() {
  rm -rf "$1"
  mkdir -p "$1"
}

# split_table TABLE STEM: writes STEM.1, STEM.2, ... and prints their number: --nj, unless lines are fewer.
split_table() {
  local lines parts
  lines=$(grep -c . "$1") || die "$1: is empty."
  parts=$((nj < lines ? nj : lines))
  awk -v stem="$2" -v lines="$lines" -v parts="$parts" '
    /./ { file = stem "." (int(n++ * parts / lines) + 1); if (file != last) close(last); print >file; last = file }' "$1"
  echo "$parts"
}

prepare_data() {
  renew "$data"
  if [[ -f $source_data/utt2spk ]]; then
    "$python" "$scripts/copy_data.py" "$source_data" "$data"
  else
    "$python" "$common/prepare_clips.py" "$source_data" "$data" "$language"
    [[ ! -f $source_data/reference.jsonl ]] || cp "$source_data/reference.jsonl" "$data"
  fi
}

# make_lang BASE [UNKNOWN_WORDS]: EXP/lang is the lang folder BASE, with the new words and a G.fst.
make_lang() {
  local from=(--lang "$1" --lm "$old_lm") to=(--language "$language" -o "$exp/lang")
  rm -rf "$exp/lang" "$exp/new_words.jsonl"
  if [[ $metadata && $old_lm ]]; then
    lattice-ie vocab add "$metadata" "${from[@]}" "${to[@]}" >"$exp/new_words.jsonl"
    from=(--lang "$exp/lang")
  elif [[ $metadata ]]; then
    echo "$0: $1/G.fst cannot take new words, so names are only recovered later. Give its ARPA file with --old-lm." >&2
  fi
  if [[ -s ${2:-} ]]; then
    # Each gets a ten-thousandth of its class, as any unknown word does in rescoring.
    lattice-ie vocab add "$2" --weight 0.001 "${from[@]}" "${to[@]}" >/dev/null
  fi
  if [[ ! -d $exp/lang ]]; then
    cp -RL "$1" "$exp/lang"
    chmod -R u+w "$exp/lang"
    [[ ! $old_lm ]] || lattice-ie lm export "$old_lm" --words "$exp/lang/words.txt" -o "$exp/lang/G.fst"
  fi
}

make_first_pass_lm() {
  [[ $given_lm || ! $old_lm ]] || first_pass_lm "$old_lm" ${vocab_size:+--vocab-size "$vocab_size"} >/dev/null
}
