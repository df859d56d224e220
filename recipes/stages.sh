# Sourced by a recipe that has set `operands`, such as "DATA WORK". Takes the options off its arguments.
# As in Kaldi, a variable that the recipe has set is an option: `old_lm=` allows `--old-lm VALUE`.

stage=0 stop_stage=99
[[ -v nj ]] || jobs=1

die() {
  echo "$0: $*" >&2
  exit 2
}

begins() {
  ((stage <= $1 && $1 <= stop_stage)) && echo "stage $1: $2" >&2
}

needs() {
  [[ -e $1 ]] || die "$1 is missing. Run stage $2 first."
}

# run [JOB=1:N] LOG COMMAND...
run() {
  if [[ $cmd ]]; then $cmd "$@"; else "$common/run_jobs.sh" "$@"; fi
}

usage() {
  echo "usage: $0 [OPTION VALUE]... $operands"
  for name in $(compgen -v | grep '^[a-z]' | grep -vxF "$(compgen -e; printf '%s\n' operands name)"); do
    printf '  --%-18s %s\n' "${name//_/-}" "${!name}"
  done
}

while [[ ${1:-} == -* ]]; do
  [[ $1 != -h && $1 != --help ]] || { usage; exit; }
  [[ $1 != *=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  name=${1#--} && name=${name//-/_}
  [[ $name =~ ^[a-z][a-z0-9_]*$ && ! $name =~ ^(operands|name)$ && -v $name ]] || die "$1 is no option. See --help."
  (($# > 1)) || die "$1 needs a value."
  case $name in
    stage | stop_stage) [[ $2 =~ ^(0|-?[1-9][0-9]*)$ ]] || die "$1 takes a whole number, not '$2'." ;;
    jobs | nj) [[ $2 =~ ^[1-9][0-9]*$ ]] || die "$1 takes a number from 1 up, not '$2'." ;;
  esac
  printf -v "$name" %s "$2"
  shift 2
done
(($# == $(wc -w <<<"$operands"))) || { usage >&2; exit 2; }
scripts=$(dirname "$0")/local common=$(dirname "${BASH_SOURCE[0]}")/common
