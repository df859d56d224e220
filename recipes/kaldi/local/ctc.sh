# Sourced by run.sh: stages 1 to 4 for a CTC model, whose output is searched through a TLG.

prepare_input() {
  local from=${emissions:-$exp/emissions} table
  needs "$data/utt2spk" 0
  if [[ $ctc ]]; then
    lattice-ie decode "$data/wav.scp" --data "$data" --ctc "$ctc" --emissions --jobs "$nj" -o "$from"
  fi
  renew "$exp/input"
  for table in emissions.ark tokens.txt frame_shift; do
    [[ -f $from/$table ]] || die "$from: has no $table. \`lattice-ie decode --emissions\` writes one."
  done
  cp "$from"/{tokens.txt,frame_shift} "$exp/input"
  for table in segments utt2spk rttm; do [[ ! -s $from/$table ]] || cp "$from/$table" "$exp/input"; done
  run "$exp/input/log/copy.log" \
    copy-matrix "ark:$from/emissions.ark" "ark,scp:$exp/input/emissions.ark,$exp/input/all.scp"
  mv "$exp/input/all.scp" "$exp/input/feats.scp"
}

# Where the data folder has no segments, long recordings were cut up, and the lattices are those of the pieces.
adopt_pieces() {
  local from=$exp/input
  [[ -f $from/segments && ! -f $source_data/segments ]] || return 0
  cp "$from/segments" "$data"
  [[ ! -f $from/rttm || -f $source_data/rttm ]] || cp "$from/rttm" "$data"
  [[ ! -f $from/utt2spk ]] || LC_ALL=C sort -s -u -k 1,1 -o "$data/utt2spk" "$data/utt2spk" "$from/utt2spk"
}

prepare_vocabulary() {
  local base=$exp/lang_spelled
  needs "$exp/input/feats.scp" 1
  make_first_pass_lm
  renew "$base"
  "$python" "$scripts/ctc_lang.py" "$exp/input/tokens.txt" "$old_lm" "$base" ${lang:+--lexicon "$lang/lexicon.txt"}
  if $greedy_words; then
    "$python" "$scripts/greedy_words.py" "$exp/input" "$base/words.txt" "$base/greedy_words.txt"
  fi
  make_lang "$base" "$base/greedy_words.txt"
}

make_graph() {
  local graph=$exp/graph lang=$exp/lang
  "$python" "$scripts/ctc_topology.py" "$exp/input/tokens.txt" "$graph"
  run "$graph/log/model.log" gmm-init-mono "$graph/topo" 1 "$graph/tokens.mdl" /dev/null
  awk '/^#[0-9]+ / { print $2 }' "$(first_there "$lang"/{tokens,phones}.txt)" >"$graph/disambig.int"
  run "$graph/log/LG.log" \
    fsttablecompose "$lang/L_disambig.fst" "$lang/G.fst" \| fstdeterminizestar --use-log=true \| \
    fstminimizeencoded \| fstrmsymbols "$graph/disambig.int" \| fstarcsort - "$graph/LG.fst"
  run "$graph/log/TLG.log" \
    fstcompile "$graph/T.txt" \| fstarcsort --sort_type=olabel \| fsttablecompose - "$graph/LG.fst" \| \
    fstconvert --fst_type=const - "$graph/TLG.fst"
  rm "$graph/LG.fst"
}

decode() {
  local dir=$exp/decode
  cp "$exp/graph/tokens.txt" "$exp/input/frame_shift" "$dir"
  run JOB=1:"$1" "$dir/log/decode.JOB.log" \
    latgen-faster-mapped --acoustic-scale=1.0 --beam="${beam:-30}" --lattice-beam="${lattice_beam:-15}" \
    --max-active="$max_active" --phone-determinize=false --allow-partial=true \
    "$exp/graph/tokens.mdl" "$exp/graph/TLG.fst" "scp:$dir/feats.JOB" ark:- \| gzip \> "$dir/lat.JOB.gz"
}
