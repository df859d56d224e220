# Sourced by run.sh: stages 1 to 4 for a Kaldi model folder, GMM or nnet3, chain included.

options_in() {
  [[ ! -f $1 ]] || tr '\r\n' '  ' <"$1"
}

lang=${lang:-$model_dir/lang} model=$model_dir/final.mdl
for path in "$model" "$model_dir/tree" "$lang"/{words.txt,phones.txt,L_disambig.fst,phones/disambig.int}; do
  [[ -f $path ]] || die "$path is missing. --model-dir needs final.mdl and tree, and --lang their lang folder."
done
if [[ -f $model_dir/phones.txt ]]; then
  cmp -s <(awk '!/^#/ { print $1, $2 }' "$model_dir/phones.txt") <(awk '!/^#/ { print $1, $2 }' "$lang/phones.txt") ||
    die "$lang/phones.txt: is not the table that the model was trained with, $model_dir/phones.txt."
fi
is_nnet3=false subsampling=1
if grep -qam 1 '<Nnet3>' "$model"; then is_nnet3=true; fi
[[ ! -f $model_dir/frame_subsampling_factor ]] || subsampling=$(($(options_in "$model_dir/frame_subsampling_factor")))
ivector_extractor=${ivector_extractor:-$(first_there "$model_dir"/{ivector_extractor,extractor})}

spk2utt() {
  awk '{ of[$2] = of[$2] " " $1 } END { for (speaker in of) print speaker of[speaker] }' "$@" | LC_ALL=C sort
}

prepare_input() {
  local dir=$exp/input
  needs "$data/utt2spk" 0
  renew "$dir"
  if [[ -f $data/feats.scp && ! $mfcc_config ]]; then cp "$data/feats.scp" "$dir/all.scp"; else make_mfcc; fi
  spk2utt "$data/utt2spk" >"$dir/spk2utt"
  run "$dir/log/cmvn.log" compute-cmvn-stats --spk2utt="ark:$dir/spk2utt" "scp:$dir/all.scp" "ark:$dir/cmvn.ark"
  mv "$dir/all.scp" "$dir/feats.scp"
}

make_mfcc() {
  local dir=$exp/input config=${mfcc_config:-$(first_there "$model_dir"/{conf/,}mfcc.conf)} parts sound
  [[ $config ]] || die "$source_data has no feats.scp, and $model_dir no conf/mfcc.conf. Pass --mfcc-config."
  [[ -f $data/wav.scp ]] || die "$source_data: has no wav.scp."
  "$python" "$scripts/as_wav.py" --scp "$data/wav.scp" >"$dir/wav.scp"
  awk -F '[= #]' '$1 == "--frame-shift" { print $2 / 1000 >file }' file="$dir/frame_shift" "$config"
  if [[ -f $data/segments ]]; then
    parts=$(split_table "$data/segments" "$dir/part")
    sound=(extract-segments "scp:$dir/wav.scp" "$dir/part.JOB")
  else
    parts=$(split_table "$dir/wav.scp" "$dir/part")
    sound=(wav-copy "scp:$dir/part.JOB")
  fi
  run JOB=1:"$parts" "$dir/log/mfcc.JOB.log" "${sound[@]}" ark:- \| \
    compute-mfcc-feats --config="$config" --allow-downsample=true --allow-upsample=true ark:- \
    "ark,scp:$dir/mfcc.JOB.ark,$dir/mfcc.JOB.scp"
  LC_ALL=C sort "$dir"/mfcc.*.scp >"$dir/all.scp"
}

prepare_vocabulary() {
  make_first_pass_lm
  make_lang "$lang"
}

make_graph() {
  local graph=$exp/graph lang=$exp/lang self_loop_scale=0.1
  ((subsampling == 1)) || self_loop_scale=1.0
  run "$graph/log/HCLG.log" \
    compile-graph --read-disambig-syms="$lang/phones/disambig.int" --self-loop-scale=$self_loop_scale \
    "$model_dir/tree" "$model" "$lang/L_disambig.fst" "$lang/G.fst" "$graph/HCLG.fst"
  cp -R "$lang/phones" "$graph"
}

decode() {
  local dir=$exp/decode shift
  local search=(--max-active="$max_active" --allow-partial=true) output=(ark:- \| gzip \> "$dir/lat.JOB.gz")
  local cmvn=(apply-cmvn $(options_in "$model_dir/cmvn_opts") --utt2spk="ark:$data/utt2spk"
    "ark:$exp/input/cmvn.ark" "scp:$dir/feats.JOB" ark:-)
  # The readers of lattices find word times by these.
  ln -s "$(realpath "$model")" "$dir/final.mdl"
  shift=$(options_in "$(first_there {"$exp/input","$data"}/frame_shift)")
  awk -v shift="${shift:-0.01}" "BEGIN { print shift * $subsampling }" >"$dir/frame_shift"
  if $is_nnet3; then decode_nnet3 "$1"; else decode_gmm "$1"; fi
}

decode_gmm() {
  local context=(add-deltas $(options_in "$model_dir/delta_opts") ark:- ark:-)
  if [[ -f $model_dir/final.mat ]]; then
    context=(splice-feats $(options_in "$model_dir/splice_opts") ark:- ark:- \|
      transform-feats "$model_dir/final.mat" ark:- ark:-)
  fi
  # A speaker-adapted model comes with one for features that are not adapted.
  run JOB=1:"$1" "$dir/log/decode.JOB.log" "${cmvn[@]}" \| "${context[@]}" \| \
    gmm-latgen-faster --acoustic-scale=0.083333 --beam="${beam:-13}" --lattice-beam="${lattice_beam:-6}" \
    "${search[@]}" "$(first_there "$model_dir/final.alimdl" "$model")" "$exp/graph/HCLG.fst" ark:- "${output[@]}"
}

decode_nnet3() {
  local scale=0.1 job
  if [[ $ivector_extractor ]]; then
    for ((job = 1; job <= $1; job++)); do
      awk 'NR == FNR { here[$1]; next } $1 in here' "$dir/feats.$job" "$data/utt2spk" | spk2utt >"$dir/spk2utt.$job"
    done
    extract_ivectors "$1"
    search+=(--online-ivectors="scp:$dir/ivectors.JOB.scp" --online-ivector-period=10)
  fi
  if [[ -f $model_dir/online_cmvn ]]; then
    cmvn=(apply-cmvn-online $(options_in "$model_dir/cmvn_opts") "$model_dir/global_cmvn.stats"
      "scp:$dir/feats.JOB" ark:-)
  elif [[ ! -f $model_dir/cmvn_opts ]]; then
    cmvn=(copy-feats "scp:$dir/feats.JOB" ark:-)
  fi
  if ((subsampling > 1)); then
    # As in the chain recipes, so that the lattices are read at the usual scale of 0.1.
    scale=1.0 output=(ark:- \| lattice-scale --acoustic-scale=10.0 ark:- "${output[@]}")
  fi
  run JOB=1:"$1" "$dir/log/decode.JOB.log" "${cmvn[@]}" \| \
    nnet3-latgen-faster --acoustic-scale=$scale --frame-subsampling-factor=$subsampling --beam="${beam:-15}" \
    --lattice-beam="${lattice_beam:-8}" "${search[@]}" "$model" "$exp/graph/HCLG.fst" ark:- "${output[@]}"
}

extract_ivectors() {
  local from=$ivector_extractor splice=$ivector_extractor/splice.conf normalized=false
  [[ -f $splice ]] || { splice=$dir/splice.conf && printf '%s\n' $(options_in "$from/splice_opts") >"$splice"; }
  [[ ! -f $from/online_cmvn_iextractor ]] || normalized=true
  run JOB=1:"$1" "$dir/log/ivectors.JOB.log" \
    ivector-extract-online2 --ivector-extractor="$from/final.ie" --diag-ubm="$from/final.dubm" \
    --lda-matrix="$from/final.mat" --global-cmvn-stats="$from/global_cmvn.stats" --splice-config="$splice" \
    --cmvn-config="$from/online_cmvn.conf" --online-cmvn-iextractor=$normalized --ivector-period=10 \
    "ark:$dir/spk2utt.JOB" "scp:$dir/feats.JOB" "ark,scp:$dir/ivectors.JOB.ark,$dir/ivectors.JOB.scp"
}
