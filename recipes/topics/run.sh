#!/usr/bin/env bash
# Rebuilds the built-in topic models and the weights of the search for stories, and measures them. See README.md.
set -euo pipefail

operands="DATA SPACY WORK"
. "$(dirname "$0")/../stages.sh"
data=$1 spacy=$2 work=$3 root=$scripts/../../..
mkdir -p "$work"

if begins 0 "word vectors"; then
  for language in en fr de pt; do
    python "$root/recipes/entities/local/spacy_vectors.py" "$spacy/$language"_core_*/"$language"_core_*-3.8.0 \
      "$work/$language.npz"
  done
fi
if begins 1 "the topic models"; then
  for language in en fr de pt; do
    built_in=$root/lattice_ie/topics/built_in/$language
    python "$scripts/build_meanings.py" "$language" "$work/$language.npz" "$work/meanings-$language"
    lattice-ie train topics "$data/languages/$language/topics-train.jsonl.gz" --base "$work/meanings-$language" \
      -o "$built_in"
    cat "$scripts/../sources.md" >>"$built_in/MODEL_CARD.md"
  done
fi
if begins 2 "the search for stories"; then python "$scripts/fit_segmenter.py" "$data"; fi
if begins 3 "the figures"; then python "$root/tools/benchmark_topics.py" "$data" "$work/figures"; fi
