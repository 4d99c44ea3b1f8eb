#!/usr/bin/env bash
# Unpacks Intel's GPU driver and compiler from Debian sid into a folder, for the dry run.
# Nothing is installed into the system. Sid's C library comes too, since the driver needs it.
#
#   scripts/fetch-intel-gpu-driver.sh DIR
set -euo pipefail

dir=$(realpath -m "${1:?usage: $0 DIR}")
[ ! -e "$dir/versions.txt" ] || exit 0

packages=(libze-intel-gpu1 libze1 libigc2 libigdfcl2 libigdgmm12 libc6 libstdc++6 libgcc-s1 zlib1g libzstd1)
# The mirror that this machine already uses, unless DEBIAN_MIRROR names another.
# shellcheck disable=SC2016 # apt expands the field
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/none" "$dir"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror:-http://deb.debian.org/debian} sid main" \
    >"$work/sources.list"
private_apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
    -o "Dir::State::Lists=$work/lists" -o "Dir::State::Status=/dev/null" -o "Dir::Cache=$work"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)

cd "$work"
"${private_apt[@]}" update --error-on=any
"${private_apt[@]}" download "${packages[@]}"
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$dir"
    dpkg-deb --show "$package"
done >versions.txt
mv versions.txt "$dir"
