#!/usr/bin/env bash
# From audio, CTC output or saved k2 lattices to entities and an index. See README.md.
set -euo pipefail
. "$(dirname "$0")/../common/back_end.sh"

decode_dir=  # Lattices that are saved already. Stages 1 to 5 are then left out.
lang=        # An icefall lang folder. By default, the words of --old-lm are spelled in the model's letters.
ctc=facebook/wav2vec2-base-960h
emissions=   # Kaldi matrices of CTC output, in place of --ctc.
frame_shift=
vocab_size=  # Of the default first-pass model.
search_beam=20
output_beam=8
max_active=10000
k2_python=${K2_PYTHON:-python}
nj=1
cmd=

operands="DATA WORK"
. "$(dirname "$0")/../stages.sh"
source=$1 work=$2
data=$work/data/test manifests=$work/data/manifests graph=$work/data/lang_ctc exp=$work/exp
cuts=$manifests/cuts.jsonl.gz

for path in "$source" "$decode_dir" "$lang" "$emissions" "$metadata"; do
  [[ ! $path || -e $path ]] || die "$path is not there."
done
[[ ! $lang || (-f $lang/tokens.txt && -f $lang/words.txt) ]] || die "$lang needs a tokens.txt and a words.txt."
[[ $entities || ! -f $source/reference.jsonl ]] || entities=$source/reference.jsonl
# An icefall recipe's own folder has a data/ and an exp/ too.
[[ -e $work/.k2-recipe || ! -d $work || ! $(ls -A "$work") ]] || die "$work holds other files. Name a new folder."
mkdir -p "$work" && touch "$work/.k2-recipe"

if [[ -d $source && ! -f $source/transcripts.tsv ]]; then
  data=$source
elif begins 0 "the data"; then
  rm -f "$data"/{segments,spk2utt,text,utt2spk,wav.scp}
  if [[ -d $source ]]; then
    python "$common/prepare_clips.py" "$source" "$data" "$language"
  else
    python "$scripts/import_manifest.py" "$source" "$data"
  fi
fi

if [[ $decode_dir ]]; then
  back_end 6 "$decode_dir" "$data" "$exp" ${lang:+--words "$lang/words.txt"} ${frame_shift:+--frame-shift "$frame_shift"}
  exit
fi

[[ ! $lang -ef $graph && ! $source -ef $cuts ]] || die "an input would be written over. Copy it out of $work."
[[ ! $lang || -f $lang/lexicon.txt ]] || die "$lang needs a lexicon.txt."
[[ $old_lm || (! $lang && $language == en) ]] || die "give the graph's ARPA file with --old-lm."
k2_prefix=$("$k2_python" "$scripts/find_k2.py") ||
  die "$k2_python is no Python with k2 and Lhotse. Name one with --k2-python."
# PyPI's k2 does not find the libpython of a conda environment by itself.
k2=(env "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$k2_prefix/lib" "$k2_python")
for word in "$work" "$scripts" "${k2[@]}" "$search_beam$output_beam$max_active"; do
  [[ $word != *[][\"\'\\\$\`\|\&\;\<\>\(\)\{\}\*\?]* && $word != *JOB* ]] ||
    die "'$word': --cmd reads it as a shell does, so it may hold neither a shell's signs nor JOB."
done

if [[ ! $emissions ]]; then
  emissions=$exp/ctc/emissions.ark
  if begins 1 "CTC output"; then
    [[ -f $data/wav.scp ]] || die "$source names no audio files. Give --emissions or --decode-dir."
    lattice-ie decode "$data/wav.scp" --data "$data" --ctc "$ctc" --emissions --jobs "$nj" -o "$exp/ctc"
  fi
fi
[[ ! -d $emissions ]] || emissions=$emissions/emissions.ark
tokens=$(dirname "$emissions")/tokens.txt
[[ -f $tokens || ! $lang ]] || tokens=$lang/tokens.txt

given_lm=$old_lm
[[ $old_lm ]] || old_lm=$work/data/lm/first_pass.arpa lm=${lm:-en}
if begins 2 "the vocabulary"; then
  [[ $given_lm ]] || first_pass_lm "$old_lm" ${vocab_size:+--vocab-size "$vocab_size"} >/dev/null
  parts=(--lm "$old_lm" ${lang:+--lang "$lang"})
  if [[ $metadata ]]; then
    lattice-ie vocab add "$metadata" "${parts[@]}" --language "$language" -o "$work/data/vocabulary" >"$work/data/new_words.jsonl"
    parts=(--lm "$work/data/vocabulary/lm.arpa" ${lang:+--lang "$work/data/vocabulary"})
  fi
  rm -f "$graph/HLG.pt"
  python "$scripts/prepare_lang.py" "$graph" "${parts[@]}" --tokens "$tokens"
fi
if begins 3 "the graph"; then
  needs "$graph/G.fst.txt" 2
  "${k2[@]}" "$scripts/compile_hlg.py" "$graph"
fi
if begins 4 "cuts"; then
  needs "$graph/tokens.txt" 2
  rm -f "$cuts" # Its features are about to be replaced.
  python "$scripts/prepare_cuts.py" "$emissions" "$data" "$graph" "$manifests" --tokens "$tokens" \
    ${frame_shift:+--frame-shift "$frame_shift"}
  rm -f "$manifests"/{text,rttm}
  for table in "$(dirname "$emissions")/rttm" "$data"/{rttm,text}; do
    [[ ! -s $table ]] || cp -f "$table" "$manifests"
  done
fi
if begins 5 "decoding"; then
  needs "$graph/HLG.pt" 3
  needs "$cuts" 4
  rm -rf "$exp/lattices" && mkdir -p "$exp/lattices"
  cp "$graph"/{words,tokens}.txt "$exp/lattices"
  run JOB=1:"$nj" "$exp/log/decode.JOB.log" \
    "${k2[@]}" "$scripts/decode.py" "$graph" "$cuts" "$exp/lattices" --job JOB --nj "$nj" \
    --search-beam "$search_beam" --output-beam "$output_beam" --max-active "$max_active"
  touch "$exp/lattices/.done"
fi
((stop_stage < 6)) || needs "$exp/lattices/.done" 5
# Cuts with no text beside them have nothing to be scored against.
[[ -f $manifests/text ]] || manifests=$cuts
back_end 6 "$exp/lattices" "$manifests" "$exp"
