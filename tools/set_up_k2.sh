#!/usr/bin/env bash
# Prints the path of a Python that has k2 and Lhotse: K2_PYTHON, or else one that it sets up in .peers/k2.
set -euo pipefail

[[ ! ${K2_PYTHON:-} ]] || { echo "$K2_PYTHON"; exit; }
folder=$(cd "$(dirname "$0")/.." && pwd)/.peers/k2
if [[ ! -x $folder/bin/uv ]]; then
    command -v micromamba >/dev/null || { echo "$0: needs micromamba, or K2_PYTHON set." >&2; exit 2; }
    # PyPI's k2 was built for Python 3.10 and one release of torch.
    micromamba create --quiet -y -p "$folder" -c conda-forge python=3.10 uv >&2
fi
"$folder/bin/uv" pip install --quiet --python "$folder/bin/python" k2==1.23.4 'numpy<2' lhotse==1.33.0 urllib3 >&2
echo "$folder/bin/python"
