#!/usr/bin/env bash
# Installs the last commit outside the checkout, from a wheel and from its git URL, and runs each.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cp -r "$checkout/sample" .
export NUMBA_CACHE_DIR=$scratch/kernels # So that the second install need not compile them again.
"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps "git+file://$checkout"
for source in lattice_ie-*.whl "git+file://$checkout"; do
    venv/bin/pip install --quiet "$source"
    venv/bin/lattice-ie extract sample/lattices --data sample -o found.jsonl
    grep -q '"value":"New Delhi"' found.jsonl
    venv/bin/lattice-ie extract sample/lattices --grammar en -o matched.jsonl
    grep -q '"value":"Sri Lanka"' matched.jsonl
    venv/bin/lattice-ie explain 'New Delhi' sample/lattices --data sample -o explained.jsonl
    grep -q '"verdict":"accepted"' explained.jsonl
    for language in de fr pt; do
        venv/bin/lattice-ie extract sample/lattices/bulletin-1.slf.gz --language "$language" -o other.jsonl
    done
    venv/bin/lattice-ie index add news.index sample/lattices --data sample -o added.jsonl
    venv/bin/lattice-ie search news.index '"new delhi"' -o hits.jsonl
    grep -q '"recording":"bulletin"' hits.jsonl
    echo "extract, explain, index and search work when installed from $source"
    venv/bin/pip uninstall --quiet -y lattice-ie
done
