# shellcheck shell=bash
# Shared by .ci/run and its steps.

export OPCONFORM_CI_CACHE=${OPCONFORM_CI_CACHE:-$HOME/.cache/opconform-ci}
mkdir -p "$OPCONFORM_CI_CACHE"

# Installs Debian packages, unless they are all there already.
apt_install() {
    local package as_root=()
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    for package in "$@"; do
        if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
            "${as_root[@]}" apt-get update -qq
            "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
            return
        fi
    done
}

# conda_install PREFIX FILE ARGUMENT...
# Installs conda-forge packages into PREFIX, unless it has FILE already.
conda_install() {
    [ -e "$1/$2" ] || micromamba create -y -q -p "$1" -c conda-forge "${@:3}" >&2
}
