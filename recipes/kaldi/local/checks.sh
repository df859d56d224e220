# Sourced by run.sh: refuses a wrong call before anything is written, and claims EXP.

lies_in() {
  [[ $(realpath -m -- "$1")/ == "$(realpath -m -- "$2")"/* ]]
}

sources=${decode_dir:+1}${model_dir:+1}${ctc:+1}${emissions:+1}
[[ $sources == 1 ]] || die "give one of --decode-dir, --model-dir, --ctc and --emissions."
[[ $greedy_words =~ ^(true|false)$ ]] || die "--greedy-words takes true or false."
[[ -f $source_data/utt2spk || -f $source_data/transcripts.tsv ]] ||
  die "$source_data: has neither utt2spk, as a Kaldi data folder does, nor transcripts.tsv."
command -v lattice-ie >/dev/null || die "lattice-ie is not on the PATH."

for path in "$source_data" "$decode_dir" "$model_dir" "$emissions" "$lang" "$ivector_extractor"; do
  [[ ! $path || -d $path ]] || die "$path: is not a folder."
done
for path in "$source_data" "$decode_dir"; do
  [[ ! $path ]] || ! lies_in "$exp" "$path" || die "$exp: lies in $path, which is only read. Choose another EXP."
done
for path in "$metadata" "$entities" "$mfcc_config" "$words" "$lm" "$old_lm"; do
  [[ $path =~ ^(|en|none)$ || -e $path ]] || die "$path: no such file."
done

replaced=(data)
if [[ ! $decode_dir ]]; then
  command -v latgen-faster-mapped >/dev/null || die "Kaldi's programs are not on the PATH."
  replaced+=(input lang lang_spelled graph decode)
  # These go into Kaldi's specifiers and through --cmd, where a shell reads them again.
  for path in "$exp" "$model_dir" "$emissions" "$mfcc_config" "$ivector_extractor"; do
    [[ $path != *[][[:space:]\"\'\\\$\`\|\&\;\<\>\(\)\{\}\*\?\#:]* && $path != *JOB* ]] ||
      die "'$path': Kaldi cannot take a path with spaces, a shell's signs or JOB in it. Use a link to it."
  done
fi
for path in "$source_data" "$emissions" "$model_dir" "$lang" "$old_lm" "$lm" "$metadata"; do
  for part in "${replaced[@]}"; do
    [[ ! $path ]] || ! lies_in "$path" "$exp/$part" || die "$path: lies in $exp/$part, which this run replaces."
  done
done

# Somebody's exp/tri3 has a graph/ and a decode/ too.
[[ -f $exp/.lattice-ie-recipe || ! -e $exp || ! $(ls -A "$exp") ]] ||
  die "$exp: holds files that this recipe did not write. EXP must be a new folder."
mkdir -p "$exp"
touch "$exp/.lattice-ie-recipe"
