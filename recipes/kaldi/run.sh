#!/usr/bin/env bash
# From a Kaldi data folder, or its decode folder, to entities, an index and scores. See README.md.
set -euo pipefail

operands="DATA EXP"
nj=1 cmd=
decode_dir= model_dir= ctc= emissions=  # One of these says where the lattices come from.
lang= mfcc_config= ivector_extractor= vocab_size= greedy_words=true
beam= lattice_beam= max_active=7000
words= acoustic_scale= frame_shift=
. "$(dirname "$0")/../common/back_end.sh"
. "$(dirname "$0")/../stages.sh"
source_data=$1 exp=$2
. "$scripts/checks.sh"
. "$scripts/steps.sh"
if [[ $model_dir ]]; then . "$scripts/hmm.sh"; elif [[ ! $decode_dir ]]; then . "$scripts/ctc.sh"; fi

if begins 0 "the data folder"; then prepare_data; fi
if [[ ! $decode_dir ]]; then
  if begins 1 "features or emissions"; then prepare_input; fi
  if begins 2 "the vocabulary"; then prepare_vocabulary; fi
  if begins 3 "the graph"; then
    needs "$exp/lang/G.fst" 2
    renew "$exp/graph"
    make_graph
    cp "$exp/lang/words.txt" "$exp/graph"
  fi
  if begins 4 "decoding"; then
    needs "$exp/input/feats.scp" 1
    needs "$exp/graph/words.txt" 3
    renew "$exp/decode"
    split_table "$exp/input/feats.scp" "$exp/decode/feats" >"$exp/decode/num_jobs"
    decode "$(<"$exp/decode/num_jobs")"
    touch "$exp/decode/.done"
  fi
fi
((stop_stage >= 5)) || exit 0
needs "$data/utt2spk" 0
[[ $decode_dir ]] || needs "$exp/decode/.done" 4
[[ ! $ctc$emissions ]] || adopt_pieces
back_end 5 "${decode_dir:-$exp/decode}" "$data" "$exp" ${words:+--words "$words"} \
  ${acoustic_scale:+--acoustic-scale "$acoustic_scale"} ${frame_shift:+--frame-shift "$frame_shift"}
